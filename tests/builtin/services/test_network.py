"""Where requests go, and how much of a reply is read."""

import asyncio
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from tests.support.cli import write_jsonl
from tests.support.judge_server import JudgeServer, Raw
from tests.support.judging import Rating, ask, chat
from uaef.api import evaluate
from uaef.builtin.services import encoder
from uaef.judges import JudgeReply, JudgeRequest, Question, resolve_judge
from uaef.metrics import get_metric
from uaef.proxies import is_direct

CHAT = {
    "messages": [
        {"role": "user", "content": "Where is my order?"},
        {"role": "assistant", "content": "It was shipped yesterday and arrives on Friday."},
    ],
    "expected_output": "On Friday.",
}
# The import is stopped before it happens, so a failure of this test sends nothing either.
WATCHED_RUN = """
import os, sys

def watch(event, arguments):
    loads_onnx = event == "import" and arguments[0].startswith("onnxruntime")
    if loads_onnx and os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
        os._exit(70)
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        os._exit(71)

sys.addaudithook(watch)
from uaef.cli import main
main()
"""


def native_watch(log):
    """strace, where it works, also sees what libraries do outside Python."""
    command = ["strace", "-f", "-qq", "-o", log, "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    works = shutil.which("strace") and not subprocess.run([*command, "true"]).returncode
    return command if works else []


@pytest.mark.parametrize("metric", ["resolution", "embed_answer_similarity"])
@pytest.mark.onnx
def test_a_run_with_the_models_at_hand_calls_nobody_and_leaves_only_its_file(tmp_path, metric):
    assert encoder.LocalEmbedder().encoder  # fetches it, if this machine lacks it
    from huggingface_hub.constants import HF_HUB_CACHE

    home, log = tmp_path / "home", tmp_path / "calls"
    home.mkdir()
    log.touch()
    kept = ("PATH", "SYSTEMROOT", "UAEF_ENCODER_DIR")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR"), str(home))
    source = write_jsonl(Path("in.jsonl"), [CHAT])
    done = subprocess.run(
        [
            *native_watch(log),
            sys.executable,
            "-c",
            WATCHED_RUN,
            "run",
            source,
            "-m",
            metric,
            "--json",
        ],
        env=environment | {"HF_HUB_CACHE": HF_HUB_CACHE},
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 3), done.stderr  # 3 if the judge is undecided
    assert [each["errors"] for each in json.loads(done.stdout)["metrics"].values()] == [0]
    assert not re.search(r"connect\(|AF_INET", log.read_text())
    assert list(home.rglob("*")) == []
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", "in.uaef"]


def test_onnxruntime_is_imported_in_one_place():
    sources = Path(__file__).parents[3].glob("uaef-*/src/**/*.py")
    imports = re.compile(r"(import|from) onnxruntime|import_module\(.onnxruntime")
    assert [path.name for path in sources if imports.search(path.read_text("utf-8"))] == ["onnx.py"]


def test_the_encoder_is_of_one_revision_whatever_the_hub_has_since(tmp_path, monkeypatch):
    repository = tmp_path / f"models--{encoder.REPOSITORY.replace('/', '--')}"
    for revision in (encoder.REVISION, "f" * 40):
        (repository / "snapshots" / revision).mkdir(parents=True)
        (repository / "snapshots" / revision / "tokenizer.json").touch()
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("f" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert encoder._from_hub("tokenizer.json").parent.name == encoder.REVISION


@pytest.mark.parametrize(
    ("no_proxy", "url", "direct"),
    [
        ("example.com, 10.0.0.0/8", "http://10.1.2.3:8000/v1", True),
        ("10.0.0.1/8", "https://me:pw@10.1.2.3", True),
        ("10.0.0.0/16", "http://10.1.2.3", False),
        ("10.0.0.0/8,fd00::/8", "http://[fd12::1]:8000", True),
        ("::1", "http://[::1]:8000", True),
        ("10.0.0.0/99,.example.com", "http://llm.example.com", True),
        ("0.0.0.0/0", "http://llm.example.com", False),
        ("*", "http://10.1.2.3", True),
    ],
)
def test_no_proxy_is_read_as_curl_reads_it(monkeypatch, no_proxy, url, direct):
    monkeypatch.setenv("no_proxy", no_proxy)
    assert is_direct(url) is direct


@pytest.mark.parametrize(("no_proxy", "direct"), [("127.0.0.0/8", 1), ("127.1.0.0/16", 0)])
def test_a_judge_within_a_no_proxy_range_is_asked_directly(
    serve, monkeypatch, spec, no_proxy, direct
):
    server = serve()
    with JudgeServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", no_proxy)
        assert ask(resolve_judge(spec)).verdict.score == 90
    assert (len(server.requests), len(proxy.requests)) == (direct, 1 - direct)


def test_offering_judges_loads_no_sdk():
    program = (
        "import sys, uaef.builtin.services as s; s.uaef_judges(), s.uaef_embedders();"
        "assert not {'botocore', 'urllib3', 'numpy', 'onnxruntime'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_plain_text_is_asked_for_with_the_prompt_alone(serve, spec):
    server = serve("Bonjour.")
    reply = asyncio.run(resolve_judge(spec).complete(JudgeRequest("", "", "Greet me.", None, 9)))
    (request,) = server.requests
    assert (reply.text, request.blocks) == ("Bonjour.", [{"text": "Greet me."}])
    assert not request.body.keys() & {"outputConfig", "toolConfig", "response_format"}


def test_half_an_emoji_anywhere_in_a_question_is_no_obstacle(serve, spec):
    server, half = serve(), "a\ud83d"
    call = {"name": half, "arguments": {half: half}, "result": {half: [half]}}
    question = Question(half, Rating, {half: half})
    assert ask(resolve_judge(spec), chat(half, tool_calls=[call]), question).verdict.score == 90
    assert server.requests[0].prompt.count("a?") == 9


def test_a_key_that_cannot_be_sent_is_not_shown(serve, monkeypatch, spec):
    serve()
    for variable in ("OPENAI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"):
        monkeypatch.setenv(variable, "made-up\nkey")
    assert str(ask(resolve_judge(spec))).endswith("no key has: copy it again.")


@pytest.fixture(scope="module")
def packed():
    """50 MB, as 50 KB."""
    return gzip.compress(b'{"explanation": "%s"}' % (b"x" * 50_000_000))


@pytest.mark.parametrize(("status", "said"), [(200, "limit of 2 MB"), (403, "Check the model")])
def test_a_huge_reply_is_not_unpacked(serve, spec, packed, status, said):
    server, judge = serve(), resolve_judge(spec)
    ask(judge, cache=False)  # loads the client
    server.default = Raw(packed, status, {"content-encoding": "gzip"})
    tracemalloc.start()
    error = ask(judge, cache=False)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert said in str(error)
    assert (len(server.requests), peak < 10_000_000) == (2, True)


def test_a_huge_reply_is_refused_before_its_end(serve, spec):
    server = serve(Raw(b" " * 6_000_000, cut_off=True))  # the break would come at 3 MB
    judge = resolve_judge(spec)
    assert str(ask(judge)) == "The reply is larger than the limit of 2 MB"
    assert (ask(judge).verdict.score, len(server.requests)) == (90, 2)


@pytest.mark.parametrize("embedder", ["bedrock", "openai:m"])
def test_embeddings_have_a_cap_of_their_own(serve, packed, embedder):
    serve(default=Raw(packed, headers={"content-encoding": "gzip"}))
    metric = get_metric("embed_answer_similarity", embedder=embedder)
    (score,) = evaluate(CHAT, metrics=[metric]).values()
    assert (score.status, score.reason) == ("error", "The reply is larger than the limit of 20 MB")


def test_the_cap_holds_for_a_judge_of_ones_own():
    class Wordy:
        model = "wordy"

        async def complete(self, request):
            return JudgeReply(json.dumps({"score": 90, "explanation": "x" * 2_000_000}))

    assert "limit of 2 MB" in str(ask(Wordy()))
