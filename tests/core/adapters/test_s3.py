import gzip

import boto3
import pytest
from moto.server import ThreadedMotoServer

from tests.support.judge_server import JudgeServer
from tests.support.reading import chat, lines, traces
from uaef.adapters import Reader
from uaef.errors import UsageError


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def put(endpoint, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    bucket = boto3.Session().resource("s3", region_name="us-east-1").create_bucket(Bucket="logs")
    yield lambda key, body: bucket.put_object(Key=key, Body=body)
    bucket.objects.delete()


def test_a_prefix_is_listed_past_its_first_page(put, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    for number in range(5):
        put(f"may/{number}.jsonl.gz", gzip.compress(lines(chat(number)).encode()))
    put("may/", b"")
    put("maybe/9.jsonl", lines(chat(9)))
    assert boto3.Session().client("s3").list_objects_v2(Bucket="logs")["IsTruncated"]
    assert [trace.trace_id for trace in traces("s3://logs/may")] == list("01234")
    assert [trace.trace_id for trace in traces("s3://logs/may/3.jsonl.gz")] == ["3"]
    assert len(traces("s3://logs/ma")) == len(traces("s3://logs")) == 6


def test_the_fingerprint_follows_the_objects(put):
    put("a.jsonl", lines(chat("a")))
    before = Reader("s3://logs").fingerprint()
    put("a.jsonl", lines(chat("b")))
    assert Reader("s3://logs").fingerprint() != before


@pytest.mark.parametrize(
    ("url", "says"), [("s3://logs/no", "no object"), ("s3://none", "NoSuchBucket")]
)
def test_nothing_there(put, url, says):
    with pytest.raises(UsageError, match=says):
        Reader(url)


def test_no_credentials(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(UsageError, match="needs AWS credentials"):
        Reader("s3://logs/may")


def test_a_store_within_a_no_proxy_range_is_read_directly(put, monkeypatch):
    put("a.jsonl", lines(chat("a")))
    with JudgeServer() as proxy, monkeypatch.context() as patch:  # it would answer 501
        patch.setenv("http_proxy", proxy.url)
        patch.setenv("no_proxy", "127.0.0.0/8")
        assert len(traces("s3://logs/a.jsonl")) == 1
