"""Rewrite a template's tree, so that what Jinja's sandbox does not see is checked too.

A hook is a filter whose name starts with "<", which a template has no way to write. What needs
no hook is decided here, once for each template.
"""

from __future__ import annotations

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

TICK, SUM, CONCAT, OWN, PRINTED = "<tick>", "<sum>", "<concat>", "<own>", "<printed>"


class BudgetHooks(NodeTransformer):
    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        tick = _through(TICK, nodes.Const(None, lineno=node.lineno))
        node.body.insert(0, nodes.ExprStmt(tick, lineno=node.lineno))
        if node.test is not None:  # the items that fail it never reach the body
            node.test = _through(TICK, node.test)
        return node

    def visit_Add(self, node: nodes.Add) -> nodes.Node:
        """`a + b + c` is checked and copied once, not once for each term."""
        terms = [node.right]
        while isinstance(node.left, nodes.Add):
            node = node.left
            terms.append(node.right)
        terms.append(node.left)
        return _through(SUM, _tuple([self.visit(term) for term in reversed(terms)]))

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return _through(CONCAT, _tuple([self.printed(part) for part in node.nodes]))

    def printed(self, node: nodes.Expr) -> nodes.Expr:
        return node


class TracingHooks(BudgetHooks):
    """Also marks the constants that can reach the output as the template's own."""

    def visit_Const(self, node: nodes.Const) -> nodes.Node:
        return _through(OWN, node) if isinstance(node.value, str) else node

    def visit_TemplateData(self, node: nodes.TemplateData) -> nodes.Node:
        return _through(OWN, nodes.Const(node.data))

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        self.generic_visit(node)
        node.nodes = [self.printed(part) for part in node.nodes]
        return node

    def visit_Operand(self, node: nodes.Operand) -> nodes.Node:
        """A constant that is only compared with something needs no mark."""
        return node if isinstance(node.expr, nodes.Const) else self.generic_visit(node)

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:
        """Nor does a key."""
        if not isinstance(node.arg, nodes.Const):
            return self.generic_visit(node)
        node.node = self.visit(node.node)
        return node

    def printed(self, node: nodes.Expr) -> nodes.Expr:
        is_text = isinstance(node, nodes.Filter) and node.name in (OWN, CONCAT)
        return node if is_text else _through(PRINTED, node)


def _through(hook: str, node: nodes.Node) -> nodes.Expr:
    return nodes.Filter(node, hook, [], [], None, None, lineno=node.lineno or 1)


def _tuple(items: list[nodes.Expr]) -> nodes.Expr:
    return nodes.Tuple(items, "load", lineno=items[0].lineno)
