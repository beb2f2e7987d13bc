"""Puts the checks into Numba's compiler. It uses private parts of Numba, whose version is capped."""

import dis
from types import CodeType
from typing import Any

from numba.core import config
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NativeLowering
from numba.core.untyped_passes import InlineClosureLikes, TranslateByteCode

from dicesim.own_game.compiled.equality.kinds import Hazards
from dicesim.own_game.compiled.equality.lowering import CheckedArithmetic, CheckedGame, with_inner_code
from dicesim.own_game.compiled.equality.unset import guard_unset_variables
from dicesim.own_game.compiled.errors import Refused

_SETTLED_BEFORE_TYPING = ("isinstance", "hasattr", "type", "literal_unroll", "literally")
"""Numba replaces these with constants, so they would never be judged."""


def game_compiler(hazards: Hazards, own_functions: list[Any]) -> type:
    """Returns a compiler for the functions of one game, which may call only each other."""
    lowering = type("GameLowering", (CheckedGame,), {"hazards": hazards, "own_functions": own_functions})
    return type("GameCompiler", (_GameCompiler,), {"lowering": lowering})


class ArithmeticCompiler(CompilerBase):
    """Checks the arithmetic of dicesim's own code, and trusts the rest of it."""

    lowering: type = CheckedArithmetic

    def define_pipelines(self) -> list[Any]:
        self.state.lowering = self.lowering
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if step is NativeLowering else step, text) for step, text in pipeline.passes
        ]
        self.add_passes(pipeline)
        pipeline.finalize()
        return [pipeline]

    def add_passes(self, pipeline: Any) -> None:
        pass


class _GameCompiler(ArithmeticCompiler):
    def add_passes(self, pipeline: Any) -> None:
        pipeline.add_pass_after(_RefuseBytecode, TranslateByteCode)
        pipeline.add_pass_after(_GuardUnset, InlineClosureLikes)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "dicesim_checked_lowering"

    def run_pass(self, state: Any) -> Any:
        # Numba shares one instance of a pass among all compilations, and they nest.
        own = type("OneLowering", (NativeLowering,), {"lowering_class": state.lowering})
        return own().run_pass(state)


@register_pass(mutates_CFG=False, analysis_only=False)
class _GuardUnset(FunctionPass):
    _name = "dicesim_guard_unset"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        guard_unset_variables(state.func_ir)
        return True


@register_pass(mutates_CFG=False, analysis_only=True)
class _RefuseBytecode(FunctionPass):
    """Refuses what Numba rewrites before types are known."""

    _name = "dicesim_refuse_bytecode"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        if config.BOUNDSCHECK == 0:
            raise Refused("NUMBA_BOUNDSCHECK=0 turns off the checks of indexes")
        for code in with_inner_code(state.func_id.code):
            for step in dis.get_instructions(code):
                if reason := _reason_to_refuse(step, code):
                    raise Refused(reason, (step.positions and step.positions.lineno) or code.co_firstlineno)
        return False


def _reason_to_refuse(step: dis.Instruction, code: CodeType) -> str:
    if step.opname == "LOAD_GLOBAL" and step.argval in _SETTLED_BEFORE_TYPING:
        return f"`{step.argval}` may see another type when compiled"
    if step.opname == "STORE_DEREF" and step.argval in code.co_freevars:
        return "it sets a variable of an outer function"
    if step.opname in ("MAKE_FUNCTION", "SET_FUNCTION_ATTRIBUTE") and (step.arg or 0) & 0b11:
        return "an inner function has default values"
    if step.opname == "PUSH_EXC_INFO":
        return "`try` and `with` would hide the limits of compiled code"
    if step.opname.startswith("DELETE_") and step.opname != "DELETE_SUBSCR":
        return "it deletes a name"
    return ""
