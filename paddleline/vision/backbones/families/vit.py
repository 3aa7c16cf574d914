"""The Vision Transformer (Dosovitskiy et al., 2020), and DINOv2's form of it. Names are timm's."""

import paddle
from paddle import nn

from paddleline.models.model import Transformer
from paddleline.vision.backbones.families.blocks import named

_INITIALIZER = nn.initializer.TruncatedNormal(std=0.02, a=-0.04, b=0.04)


class VisionTransformer(Transformer):
    def __init__(
        self,
        outputs: int,
        size: int,
        patch: int,
        width: int,
        depth: int,
        heads: int,
        mlp_ratio: int = 4,
        qkv_bias: bool = True,
        qk_scale: float | None = None,
        epsilon: float = 1e-6,
        layer_scale: bool = False,
    ) -> None:
        super().__init__()
        tokens = (size // patch) ** 2 + 1
        self.pos_embed = self.create_parameter([1, tokens, width], default_initializer=_INITIALIZER)
        self.cls_token = self.create_parameter([1, 1, width], default_initializer=_INITIALIZER)
        self.patch_embed = named(proj=nn.Conv2D(3, width, patch, patch))
        blocks = [
            _Block(_Attention(width, heads, qkv_bias, qk_scale), mlp_ratio, epsilon, layer_scale)
            for _ in range(depth)
        ]
        self.blocks = nn.Sequential(*blocks)
        self.norm = nn.LayerNorm(width, epsilon)
        self.head = _linear(width, outputs)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.head(self.norm(self.blocks(self.embed(x))[:, 0]))

    def embed(self, x: paddle.Tensor) -> paddle.Tensor:
        patches = self.patch_embed(x).flatten(2).transpose([0, 2, 1])
        class_token = paddle.zeros_like(patches[:, :1]) + self.cls_token
        return paddle.concat([class_token, patches], axis=1) + self.pos_embed


class _Attention(nn.Layer):
    def __init__(self, width: int, heads: int, bias: bool, scale: float | None) -> None:
        super().__init__()
        self.width = width
        self.heads = heads
        self.scale = scale or (width // heads) ** -0.5
        self.qkv = _linear(width, 3 * width, bias)
        self.proj = _linear(width, width)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        tokens = x.shape[1]
        by_head = self.qkv(x).reshape([-1, tokens, 3 * self.heads, self.width // self.heads])
        query, key, value = by_head.transpose([0, 2, 1, 3]).split(3, axis=1)
        weights = nn.functional.softmax(paddle.matmul(query * self.scale, key, transpose_y=True))
        mixed = paddle.matmul(weights, value).transpose([0, 2, 1, 3])
        return self.proj(mixed.reshape([-1, tokens, self.width]))


class _Block(nn.Layer):
    def __init__(self, attn: _Attention, mlp_ratio: int, epsilon: float, scaled: bool) -> None:
        super().__init__()
        width = attn.width
        hidden = width * mlp_ratio
        self.norm1 = nn.LayerNorm(width, epsilon)
        self.attn = attn
        self.ls1 = _LayerScale(width) if scaled else nn.Identity()
        self.norm2 = nn.LayerNorm(width, epsilon)
        self.mlp = named(fc1=_linear(width, hidden), act=nn.GELU(), fc2=_linear(hidden, width))
        self.ls2 = _LayerScale(width) if scaled else nn.Identity()

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        x = x + self.ls1(self.attn(self.norm1(x)))
        return x + self.ls2(self.mlp(self.norm2(x)))


class _LayerScale(nn.Layer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gamma = self.create_parameter([width], default_initializer=nn.initializer.Constant(1))

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return x * self.gamma


def _linear(inputs: int, outputs: int, bias: bool = True) -> nn.Linear:
    weight_attr = paddle.ParamAttr(initializer=_INITIALIZER)
    return nn.Linear(inputs, outputs, weight_attr, bias_attr=None if bias else False)
