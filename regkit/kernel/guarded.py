"""Run the instructor's cells by a route that the student's hooks into IPython do not lie on."""

import ast
import builtins
import contextlib
import inspect
import numbers
import sys
from collections.abc import Iterator
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.inputtransformer2 import TransformerManager

from regkit.kernel.equality import VET, Vetting, vet
from regkit.kernel.job import Guards, Step, StepResult
from regkit.kernel.shell import NotebookShell, error_output
from regkit.kernel.tampering import Originals

_HOOKS = ("ast_transformers", "input_transformers_post")


class GuardedCells:
    def __init__(self, shell: NotebookShell, guards: Guards) -> None:
        self._shell = shell
        self._transformer = TransformerManager()
        self._originals = Originals(guards, shell.namespace)

    def run(self, step: Step, output_cap: float) -> StepResult:
        result = StepResult(restored=self._originals.mend_libraries())
        ipython = self._shell.ipython
        with self._shell.capturing(output_cap):
            try:
                with self._unhooked():
                    value = self._evaluate(step, result)
                result.value, result.completed = _verdict(value), True
                if value is not None:
                    data, metadata = ipython.display_formatter.format(value)
                    if data:
                        self._shell.capture.show("execute_result", data, metadata)
            except BaseException as error:
                self._shell.capture.add(error_output(error))
            self._originals.remember(step.protects)
            ipython.execution_count += 1
            # Shows the figures.
            ipython.events.trigger("post_execute")
        return result

    def _evaluate(self, step: Step, result: StepResult) -> Any:
        code = self._transformer.transform_cell(step.source)
        name = self._shell.ipython.compile.cache(code, self._shell.ipython.execution_count)
        tree = ast.parse(code, name)
        if step.role != "test":
            return self._execute(tree, name, code)
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        setattr(builtins, VET, vet)
        self._shell.namespace.pop(VET, None)
        tree = ast.fix_missing_locations(Vetting().visit(tree))
        with self._originals.in_force({node.id for node in names}) as swapped:
            result.restored += swapped
            return self._execute(tree, name, code)

    def _execute(self, tree: ast.Module, name: str, code: str) -> Any:
        last = tree.body[-1] if tree.body else None
        if not isinstance(last, ast.Expr) or DisplayHook.semicolon_at_end_of_expression(code):
            return self._run(tree, name, "exec")
        self._run(ast.Module(tree.body[:-1], []), name, "exec")
        return self._run(ast.Expression(last.value), name, "eval")

    def _run(self, tree: Any, name: str, mode: str) -> Any:
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        code = compile(tree, name, mode, flags, dont_inherit=True, optimize=0)
        value = eval(code, self._shell.namespace)
        awaits = code.co_flags & inspect.CO_COROUTINE
        return self._shell.ipython.loop_runner(value) if awaits else value

    @contextlib.contextmanager
    def _unhooked(self) -> Iterator[None]:
        """Magics such as %%time hand their code back to IPython."""
        ipython = self._shell.ipython
        sys.settrace(None)
        sys.setprofile(None)
        self._shell.namespace["__builtins__"] = builtins
        hooks = [getattr(ipython, name) for name in _HOOKS]
        saved = [hook[:] for hook in hooks]
        for hook in hooks:
            hook.clear()
        try:
            yield
        finally:
            for hook, entries in zip(hooks, saved, strict=True):
                hook += entries


def _verdict(value: Any) -> float | bool | None:
    if isinstance(value, bool):
        return value
    if getattr(getattr(value, "dtype", None), "kind", "") == "b":
        return bool(value.all())
    if isinstance(value, numbers.Real):
        return float(value)
    return None
