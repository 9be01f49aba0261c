"""The public names. Each is imported on first use, so that `import notewright` costs almost nothing."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..data.reading import read_table as read_table
    from ..errors import BusyError as BusyError
    from ..errors import InputError as InputError
    from ..errors import NotewrightError as NotewrightError
    from ..errors import StorageError as StorageError
    from ..store.events import Plan as Plan
    from ..store.events import PlanStep as PlanStep
    from ..transcripts.rewriting import ConversionError as ConversionError
    from .analyst import ChatResponse as ChatResponse
    from .analyst import ConversationalAgent as ConversationalAgent
    from .analyst import ConversationalAgentConfig as ConversationalAgentConfig
    from .analyst import StreamChunk as StreamChunk
    from .analyst import TurnFailedError as TurnFailedError
    from .chain_runs import ChainError as ChainError
    from .chain_runs import ChainResult as ChainResult
    from .chain_runs import Rejection as Rejection
    from .chain_runs import resume_chain as resume_chain
    from .chain_runs import run_chain as run_chain
    from .chat_results import ChatError as ChatError
    from .chat_results import ChatResult as ChatResult
    from .chats import a_initiate_chats as a_initiate_chats
    from .chats import initiate_chats as initiate_chats
    from .collectors import AlpacaDataCollector as AlpacaDataCollector
    from .collectors import BaseDataCollector as BaseDataCollector
    from .collectors import CollectorData as CollectorData
    from .collectors import ShareGPTDataCollector as ShareGPTDataCollector
    from .conversable import ConversableAgent as ConversableAgent
    from .every_row import Trial as Trial
    from .llm_config import LLMConfig as LLMConfig
    from .steps import Step as Step

_MODULES = {
    "..cli.command": ("main",),
    "..data.reading": ("read_table",),
    "..errors": ("BusyError", "InputError", "NotewrightError", "StorageError"),
    "..store.events": ("Plan", "PlanStep"),
    "..transcripts.rewriting": ("ConversionError",),
    ".analyst": (
        "ChatResponse",
        "ConversationalAgent",
        "ConversationalAgentConfig",
        "StreamChunk",
        "TurnFailedError",
    ),
    ".chain_runs": ("ChainError", "ChainResult", "Rejection", "resume_chain", "run_chain"),
    ".chat_results": ("ChatError", "ChatResult"),
    ".chats": ("a_initiate_chats", "initiate_chats"),
    ".collectors": ("AlpacaDataCollector", "BaseDataCollector", "CollectorData", "ShareGPTDataCollector"),
    ".conversable": ("ConversableAgent",),
    ".every_row": ("Trial",),
    ".llm_config": ("LLMConfig",),
    ".steps": ("Step",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'notewright' has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name], __name__), name)

    def __dir__() -> list[str]:
        return __all__
