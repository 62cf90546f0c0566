"""Draws each kernel's control-flow graph before and after the structurizer, in Graphviz's DOT."""

from __future__ import annotations

from toy.driver import Compiled
from toy.gpu.driver import structurize_kernels
from toy.ssa import Function

_STYLE = """\
graph [fontname=Helvetica, fontsize=16, ranksep=0.25, color=gray]
node [fontname=Helvetica, fontsize=12, shape=box, style=filled, height=0.3, margin="0.1,0.04"]"""


def draw(program: Compiled, *, expensive_checks: bool = False) -> str:
    functions = {it.name: it for kernel in program.kernels for it in kernel.functions.values()}
    original = {name: {block.name for block in it.blocks} for name, it in functions.items()}
    before = [_graph(it, "before", original[name]) for name, it in functions.items()]
    structurize_kernels(program, expensive_checks=expensive_checks)
    after = [_graph(it, "after", original[name]) for name, it in functions.items()]
    pairs = map("\n".join, zip(before, after, strict=True))
    return "\n".join(["digraph kernels {", _STYLE, *pairs, "}\n"])


def _graph(function: Function, when: str, original: set[str]) -> str:
    """A block that the pass added is blue."""
    title = f"{function.name}, {when}"
    lines = [f'subgraph "cluster {title}" {{', f'label="{title}"']
    for block in function.blocks:
        label = [block.name + ("" if block.successors else " (returns)")]
        if block.merge:
            label.append(f"merge: {block.merge.name}")
        if block.continue_target:
            label.append(f"continue: {block.continue_target.name}")
        text, color = "\\n".join(label), "white" if block.name in original else "lightblue"
        lines.append(f'"{title}: {block.name}" [label="{text}", fillcolor={color}]')
        lines += [f'"{title}: {block.name}" -> "{title}: {it.name}"' for it in block.successors]
    return "\n".join([*lines, "}"])
