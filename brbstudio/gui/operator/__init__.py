from brbstudio.gui.operator.view import OperatorView, open_operator_view

__all__ = ["OperatorView", "open_operator_view"]
