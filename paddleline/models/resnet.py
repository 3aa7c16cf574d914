"""ResNets (He et al., 2015). Their parameters have the names that timm and torchvision use."""

import paddle
from paddle import nn
from paddle.vision.models.resnet import BasicBlock, BottleneckBlock, ResNet


def resnet(outputs: int, depth: int) -> nn.Layer:
    return ResNet(BasicBlock if depth < 50 else BottleneckBlock, depth, num_classes=outputs)


class SmallResNet(nn.Layer):
    """Three residual blocks, for images of about 32 pixels."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2D(3, 32, 3, padding=1, bias_attr=False)
        self.bn1 = nn.BatchNorm2D(32)
        self.maxpool = nn.MaxPool2D(2)
        self.blocks = nn.Sequential(_block(32, 32, 1), _block(32, 64, 2), _block(64, 128, 2))
        self.avgpool = nn.AdaptiveAvgPool2D(1)
        self.fc = nn.Linear(128, outputs)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        x = nn.functional.relu(self.bn1(self.conv1(x)))
        return self.fc(self.avgpool(self.blocks(self.maxpool(x))).flatten(1))


def _block(inputs: int, width: int, stride: int) -> nn.Layer:
    if inputs == width and stride == 1:
        return BasicBlock(inputs, width)
    shortcut = nn.Conv2D(inputs, width, 1, stride, bias_attr=False), nn.BatchNorm2D(width)
    return BasicBlock(inputs, width, stride, nn.Sequential(*shortcut))
