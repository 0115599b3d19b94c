from brbstudio.gui.pages.train.page import TrainPage

__all__ = ["TrainPage"]
