"""Results as JSON values, for `--json` and MCP. Their fields have the names that GraphQL gives them."""

from typing import Any

from ..graph import Answer, Classification, Match, MemoryInfo, Observation, Recall, Sentence


def sentence_view(sentence: Sentence) -> dict[str, Any]:
    names = "id", "memory", "text", "source", "heading", "speaker", "key", "metadata"
    times = {"time": sentence.time and sentence.time.isoformat(), "storedAt": sentence.stored_at.isoformat()}
    return {name: getattr(sentence, name) for name in names} | times


def answer_view(answer: Answer) -> dict[str, Any]:
    matches = list(map(_match_view, answer.matches))
    return {"confidence": answer.confidence, "unknownWords": answer.unknown_words, "matches": matches}


def _match_view(match: Match) -> dict[str, Any]:
    because = [{"cue": part.cue, "via": part.via, "charge": part.charge} for part in match.because]
    return {
        "sentence": sentence_view(match.sentence),
        "score": match.score,
        "passage": match.passage(),
        "because": because,
    }


def classification_view(result: Classification) -> dict[str, Any]:
    return {
        "predictions": [
            vars(each) | {"alternatives": list(map(vars, each.alternatives))} for each in result.predictions
        ],
        "evidence": [
            {
                "similarity": match.similarity,
                "record": {"id": match.record.id, "values": match.record.values, "source": match.record.source},
            }
            for match in result.evidence()
        ],
    }


def recall_view(recalled: Recall) -> dict[str, Any]:
    pulses = [{"word": each.word, "cell": each.cell, "atMs": each.at_ms, "cued": each.cued} for each in recalled.pulses]
    return {"text": recalled.text, "words": recalled.words, "pulses": pulses, "pending": recalled.pending}


def observation_view(observation: Observation) -> dict[str, Any]:
    names = "step", "values", "anomaly", "alarm", "label", "confidence", "expected"
    return {name: getattr(observation, name) for name in names} | {
        "time": observation.time and observation.time.isoformat(),
        "causes": [cause._asdict() for cause in observation.causes()],
    }


def memory_view(info: MemoryInfo) -> dict[str, Any]:
    counts = {"sentenceCount": info.sentence_count, "recordCount": info.record_count, "wordCount": info.word_count}
    return {"name": info.name, **counts, "pending": info.pending}
