"""A kernel's code in the plain form that suits NVIDIA's compiler. It computes the same."""

import ast
import inspect
import textwrap
from types import CodeType


class _Rewriter(ast.NodeTransformer):
    def visit_For(self, loop: ast.For) -> ast.AST | list[ast.stmt]:
        """A thread has one lane, so `for lane in lanes` becomes `lane = lanes[0]`."""
        self.generic_visit(loop)
        jumps = any(isinstance(node, ast.Break | ast.Continue) for node in ast.walk(loop))
        if jumps or ast.unparse(loop.iter) != "lanes":
            return loop
        only = ast.Assign([loop.target], ast.Subscript(loop.iter, ast.Constant(0), ast.Load()))
        return [ast.copy_location(only, loop), *loop.body, *loop.orelse]

    def visit_Assign(self, line: ast.Assign) -> ast.AST:
        """`a, b = x if test else y` becomes an if statement. NVVM can hang on a choice between tuples."""
        if not isinstance(choice := line.value, ast.IfExp) or not isinstance(line.targets[0], ast.Tuple):
            return line
        first, second = (ast.Assign(line.targets, value) for value in (choice.body, choice.orelse))
        return ast.copy_location(ast.If(choice.test, [first], [second]), line)


def rewritten(code: CodeType) -> CodeType:
    if code.co_freevars or code.co_name == "<lambda>":
        return code
    tree = _Rewriter().visit(ast.parse(textwrap.dedent(inspect.getsource(code))))
    ast.increment_lineno(ast.fix_missing_locations(tree), code.co_firstlineno - 1)
    constants = compile(tree, code.co_filename, "exec").co_consts
    (found,) = (
        constant
        for constant in constants
        if isinstance(constant, CodeType) and constant.co_name == code.co_name
    )
    return found.replace(co_qualname=code.co_qualname)
