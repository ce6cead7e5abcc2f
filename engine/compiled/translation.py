"""How numba translates a kernel, and the kernels that it calls as functions or as methods.

By itself it would optimise each called function and turn it into machine code, and then do both
again in every caller up the chain. Here that is done once, for the outermost kernel.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import llvmlite.binding as llvm
from numba import types
from numba.core import callconv, compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.core.utils import pysignature
from numba.extending import infer_getattr, lower_builtin, register_jitable

Kernel: TypeAlias = Callable[..., Any]

_methods: set[Kernel] = set()


class _OutermostCode(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Runs only the passes that make numba's `range` a plain loop."""
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_jump_threading_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        # Loops over actions and outcomes are short, so unrolling them only slows the compiler.
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _CalledCode(_OutermostCode):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Pipeline(compiler.Compiler):  # type: ignore[misc]
    """Numba's compiler, for an outermost kernel."""

    def define_pipelines(self) -> Any:
        self.state.library = _OutermostCode(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _UsersErrorModel(callconv.NumpyErrorModel):  # type: ignore[misc]
    """Integer `//`, `%` and `divmod` by zero raise, as in Python, where numba would give 0.

    Any other division gives ∞ or NaN, as it does uncompiled for the entries of a NumPy array.
    """

    def fp_zero_division(self, builder: Any, exc_args: Any = None, loc: Any = None) -> bool:
        if raises := bool(exc_args and exc_args[0].startswith("integer")):
            self.call_conv.return_user_exc(builder, ZeroDivisionError, exc_args, loc)
        return raises


callconv.error_models["user"] = _UsersErrorModel


def register(function: Kernel) -> None:
    """Lets compiled code call a function, which is then inlined."""
    if str(function.__module__).startswith("engine."):
        _register_own(function)
    else:
        # A user's kernel may make arrays, and a wrong index in it must not crash the process.
        options = {"_nrt": True, "boundscheck": True, "error_model": "user"}
        register_jitable(forceinline=True, **options)(function)
    if "." in function.__qualname__:
        _register_method(function)


def _register_own(function: Kernel) -> None:
    class Call(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            result = _translated(function, tuple(map(types.unliteral, arguments)))
            return result.signature.replace(pysig=pysignature(function))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = _translated(function, signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, values)

    infer_global(function, types.Function(Call))
    lower_builtin(function, types.VarArg(types.Any))(lower)


@cache
def _translated(function: Kernel, arguments: tuple[Any, ...]) -> Any:
    typing, target, flags = cpu_target.typing_context, cpu_target.target_context, compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
    flags.error_model = "numpy"
    code = _CalledCode(target.codegen(), function.__name__)
    with ConfigStack().enter(flags.copy()):
        return compiler.compile_extra(typing, target, function, arguments, None, flags, {}, code)


def _register_method(kernel: Any) -> None:
    """Lets one loop call `simulator.step` or `rule.learn`, chosen by the named tuple's class.

    Numba's `overload_method` would compile a wrapper for each call, with the method inlined again.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        typing, first = context.typing_context, int(_is_static(signature.args[0], kernel))
        function = typing.resolve_value_type(kernel)
        plain = function.get_call_type(typing, signature.args[first:], {})
        return context.get_function(function, plain)(builder, values[first:])

    _methods.add(kernel)
    lower_builtin(("method", kernel), types.VarArg(types.Any))(lower)


def _is_static(owner: Any, kernel: Any) -> bool:
    member = inspect.getattr_static(owner.instance_class, kernel.__name__, None)
    return isinstance(member, staticmethod)


@infer_getattr
class _Methods(AttributeTemplate):  # type: ignore[misc]
    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        kernel = getattr(owner.instance_class, name, None)
        if not callable(kernel) or kernel not in _methods:
            return None

        class Call(AbstractTemplate):  # type: ignore[misc]
            key = ("method", kernel)

            def generic(self, arguments: Any, keywords: Any) -> Any:
                function = self.context.resolve_value_type(kernel)
                if _is_static(owner, kernel):
                    signature = function.get_call_type(self.context, arguments, keywords)
                    return signature.replace(recvr=owner)
                signature = function.get_call_type(self.context, (owner, *arguments), keywords)
                return signature.as_method()

        return types.BoundFunction(Call, owner)
