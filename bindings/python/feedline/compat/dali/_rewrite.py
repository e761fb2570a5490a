"""Rewrites a function's source so that `if`, `and`, `or` and `not` can take a node."""

import ast
import functools
import inspect
import itertools
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from feedline.compat.dali import _conditionals

F = TypeVar("F", bound=Callable[..., Any])

# Names that the rewritten code adds.
_RUNTIME = "_dali_runtime"
_CONVERT = "_dali_convert"
_RESULT = "_dali_result"
_LIBRARIES = {*sys.stdlib_module_names, "feedline", "jax", "numpy", "PIL", "torch"}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def do_not_convert(function: F) -> F:
    """Leaves a function as it is, though a pipeline with `enable_conditionals` calls it."""
    function._is_not_converted = True  # type: ignore[attr-defined]
    return function


def with_conditionals(callee: Any) -> Any:
    """`callee` as rewritten, or itself if it is a library's or has no source."""
    if isinstance(callee, functools.partial):
        return functools.partial(with_conditionals(callee.func), *callee.args, **callee.keywords)
    if isinstance(callee, types.MethodType):
        return types.MethodType(with_conditionals(callee.__func__), callee.__self__)
    if not isinstance(callee, types.FunctionType):
        call = inspect.getattr_static(type(callee), "__call__", None)
        converted = with_conditionals(call) if isinstance(call, types.FunctionType) else call
        return callee if converted is call else types.MethodType(converted, callee)

    library = callee.__globals__.get("__name__", "").partition(".")[0]
    if library in _LIBRARIES or hasattr(callee, "_is_not_converted"):
        return callee
    code = _rewritten(callee.__code__, callee.__code__.co_filename)
    if code is None:
        return callee
    cells = dict(zip(callee.__code__.co_freevars, callee.__closure__ or (), strict=True))
    cells |= {_RUNTIME: types.CellType(_conditionals), _CONVERT: types.CellType(with_conditionals)}
    closure = tuple(cells[name] for name in code.co_freevars)
    function = types.FunctionType(code, callee.__globals__, None, callee.__defaults__, closure)
    function.__kwdefaults__ = callee.__kwdefaults__
    return function


@functools.lru_cache(maxsize=1024)
def _rewritten(code: types.CodeType, filename: str) -> types.CodeType | None:
    suspends = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
    is_rewritten = {_RUNTIME, _CONVERT} & {*code.co_freevars}
    if code.co_flags & suspends or code.co_name == "<lambda>" or is_rewritten:
        return None
    try:
        lines, first_line = inspect.getsourcelines(code)
        is_indented = lines[0][0].isspace()
        tree = ast.parse("if 1:\n" * is_indented + "".join(lines))
    except (OSError, SyntaxError):
        return None
    ast.increment_lineno(tree, first_line - 1 - is_indented)
    definition = next(own for own in ast.walk(tree) if isinstance(own, ast.FunctionDef))
    definition.decorator_list = []

    # The outer function makes the free variables free again, and the class mangles private names.
    owner = code.co_qualname.rpartition(".")[0].rpartition(".")[2]
    free = ", ".join([*code.co_freevars, _RUNTIME, _CONVERT])
    module = ast.parse(f"def _({free}):\n class _{owner if owner.isidentifier() else ''}: pass")
    wrapper = next(own for own in ast.walk(module) if isinstance(own, ast.ClassDef))
    wrapper.body = [_Rewriter().visit(definition)]
    compiled = compile(ast.fix_missing_locations(module), filename, "exec")
    for name in ("_", wrapper.name, code.co_name):
        compiled = next(own for own in compiled.co_consts if getattr(own, "co_name", "") == name)
    return compiled


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes below `node`, but for those inside another scope."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _SCOPES + _COMPREHENSIONS):
            yield from _in_scope(child)


def _has(node: ast.AST, *kinds: type[ast.AST]) -> bool:
    return any(isinstance(own, kinds) for own in _in_scope(node))


def _always_returns(block: list[ast.stmt]) -> bool:
    return any(
        isinstance(own, ast.Return)
        or (isinstance(own, ast.If) and _always_returns(own.body) and _always_returns(own.orelse))
        for own in block
    )


def _assigning_result(block: list[ast.stmt]) -> list[ast.stmt]:
    """A function's last block, with its returns as assignments, which can be merged."""
    for position, own in enumerate(block):
        if isinstance(own, ast.Return):
            assignment = ast.Assign(
                [ast.Name(_RESULT, ast.Store())], own.value or ast.Constant(None)
            )
            return [*block[:position], ast.copy_location(assignment, own)]
        if not (isinstance(own, ast.If) and _has(own, ast.Return)):
            continue
        rest = block[position + 1 :]
        if _always_returns(own.body) or _always_returns(own.orelse) or not rest:
            own.body, own.orelse = (
                _assigning_result(branch if _always_returns(branch) else branch + rest)
                for branch in (own.body, own.orelse)
            )
            return block[: position + 1]
    return [*block, *ast.parse(f"{_RESULT} = None").body]


def _located(source: str, place: ast.AST) -> list[ast.stmt]:
    statements = ast.parse(source).body
    for node in itertools.chain.from_iterable(map(ast.walk, statements)):
        ast.copy_location(node, place)
    return statements


def _runtime_call(name: str, first: ast.expr, *deferred: ast.expr) -> ast.expr:
    no_arguments = ast.arguments([], [], None, [], [], None, [])
    function = ast.Attribute(ast.Name(_RUNTIME, ast.Load()), name, ast.Load())
    return ast.Call(function, [first, *(ast.Lambda(no_arguments, own) for own in deferred)], [])


def _can_be_deferred(node: ast.expr) -> bool:
    """Whether it means the same inside a lambda."""
    return not any(
        isinstance(own, ast.NamedExpr) or (isinstance(own, ast.Name) and own.id == "super")
        for own in ast.walk(node)
    )


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._globals: set[str] = set()

    def visit_ClassDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_AsyncFunctionDef = visit_ClassDef

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if _has(node, ast.Yield, ast.YieldFrom):
            return node
        outer = self._globals
        self._globals = {
            name for own in _in_scope(node) if isinstance(own, ast.Global) for name in own.names
        }
        node.body = _assigning_result(node.body) + _located(f"return {_RESULT}", node)
        self.generic_visit(node)
        self._globals = outer
        return node

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        targets = dict.fromkeys(
            ast.unparse(own)
            for own in _in_scope(ast.Module(node.body + node.orelse, []))
            if isinstance(own, ast.Name | ast.Attribute | ast.Subscript)
            and isinstance(own.ctx, ast.Store)
            and not _has(own, ast.Call, ast.NamedExpr)
        )
        self.generic_visit(node)
        name = f"_dali_if{next(self._numbers)}"
        source, variables = "", ""
        for number, target in enumerate(targets):
            scope = "global" if target in self._globals else "nonlocal"
            declaration = f"{scope} {target}; " if target.isidentifier() else ""
            source += f"def {name}_{number}(_dali_value): {declaration}{target} = _dali_value\n"
            shown = "the result" if target == _RESULT else target
            variables += f"({shown!r}, lambda: {target}, {name}_{number}), "
        source += f"""with {_RUNTIME}.IfStatement(None, [{variables}]) as {name}:
            if {name}.enters_body(): pass
            if {name}.enters_else(): pass
            {name}.finish()"""
        statements: list[Any] = _located(source, node)
        block = statements[-1]
        block.items[0].context_expr.args[0] = node.test
        block.body[0].body = node.body
        block.body[1].body += node.orelse
        return statements

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        if not _can_be_deferred(node):
            return node
        return ast.copy_location(_runtime_call("either", node.test, node.body, node.orelse), node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        if not _can_be_deferred(node):
            return node
        name = "logical_and" if isinstance(node.op, ast.And) else "logical_or"
        return ast.copy_location(
            functools.reduce(functools.partial(_runtime_call, name), node.values), node
        )

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Not):
            return node
        return ast.copy_location(_runtime_call("logical_not", node.operand), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.func = ast.copy_location(
            ast.Call(ast.Name(_CONVERT, ast.Load()), [node.func], []), node
        )
        return node
