"""Conversations as tokens, with labels for the assistant's turns."""

import os
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline._errors import DataError

_NO_LABEL = -100
_ROLES = {"human": "user", "gpt": "assistant"}
_PLACEHOLDER = "\ue000"

Message = dict[str, Any]


class ChatEncoder:
    """Thread-safe. It never changes the tokenizer, which is one of transformers."""

    def __init__(self, tokenizer: Any, backend: Any) -> None:
        """`backend` is the same tokenizer without truncation and padding."""
        self._tokenizer = tokenizer
        self._backend = backend
        self._marks_turns = re.search(r"\{%-?\s*generation\s*-?%\}", tokenizer.get_chat_template())
        special = [token.content for token in backend.get_added_tokens_decoder().values()]
        self._end_of_turn = re.compile(rf"\s*({'|'.join(map(re.escape, special))})|")

    def __call__(self, conversation: Any) -> tuple[list[int], NDArray[np.int64]]:
        messages = _messages(conversation)
        text = self._render(messages)
        encoding = self._backend.encode_batch([text], add_special_tokens=False)[0]
        begins, ends = np.array(encoding.offsets, np.int64).reshape(-1, 2).T
        is_answer = np.zeros(len(begins), bool)
        for begin, end in self._answers(messages, text):
            is_answer |= (begins < end) & ((ends > begin) | (begins >= begin))
        return encoding.ids, np.where(is_answer, np.array(encoding.ids, np.int64), _NO_LABEL)

    def _render(self, messages: list[Message], **options: Any) -> str:
        from jinja2 import TemplateError

        try:
            return str(self._tokenizer.apply_chat_template(messages, tokenize=False, **options))
        except (TemplateError, TypeError) as error:
            raise DataError(f"the chat template refuses the messages: {error}") from error

    def _answers(self, messages: list[Message], text: str) -> list[tuple[int, int]]:
        """Where in `text` each of the assistant's turns begins and ends."""
        if self._marks_turns:
            from transformers.utils.chat_template_utils import render_jinja_template

            return list(
                render_jinja_template(
                    conversations=[messages],
                    chat_template=self._tokenizer.get_chat_template(),
                    return_assistant_tokens_mask=True,
                    **self._tokenizer.special_tokens_map,
                )[1][0]
            )
        turns = [i for i, message in enumerate(messages) if message["role"] == "assistant"]
        return [self._answer(messages, turn, text) for turn in turns]

    def _answer(self, messages: list[Message], turn: int, text: str) -> tuple[int, int]:
        """It is what the model would generate after the turns before it."""
        if turn > 0:
            prompt = self._render(messages[:turn], add_generation_prompt=True)
            so_far = text if turn + 1 == len(messages) else self._render(messages[: turn + 1])
            if text.startswith(so_far) and so_far.startswith(prompt):
                return len(prompt), len(so_far)

        # Some templates write a turn in another way when it is the last. Then it is what changes
        # with its content, and the special token after that.
        blank = {"role": "assistant", "content": _PLACEHOLDER}
        other = self._render([*messages[:turn], blank, *messages[turn + 1 :]])
        before, found, after = other.partition(_PLACEHOLDER)
        begin = len(os.path.commonprefix([before, text]))  # noqa: RUF071
        if not found or not text.endswith(after):
            raise DataError(
                f"the chat template does not show where message {turn} lies: "
                "mark the assistant's turns in it with {% generation %}"
            )
        ending = self._end_of_turn.match(text, len(text) - len(after))
        assert ending
        return begin, ending.end()


def _messages(conversation: Any) -> list[Message]:
    """Also takes ShareGPT's form. A null is a key that only other messages of the table have."""
    if not isinstance(conversation, list) or not conversation:
        raise DataError("a conversation must be a list of messages, and not empty")
    messages = []
    for number, given in enumerate(conversation):
        message = (
            {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else {}
        )
        if "role" not in message and isinstance(message.get("from"), str):
            role = message["from"]
            message = {"role": _ROLES.get(role, role), "content": message.get("value")}
        if "role" not in message or (
            message.get("content") is None and "tool_calls" not in message
        ):
            raise DataError(f"message {number} needs a role and a content")
        messages.append({"content": ""} | message)
    return messages
