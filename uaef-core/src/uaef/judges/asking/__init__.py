"""From one conversation's questions to their answers, in as few requests as will do."""
