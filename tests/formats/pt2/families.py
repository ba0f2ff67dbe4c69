"""A model and its inputs for each family of operators, with many operators to a model."""

import torch
import torch.nn.functional as F
from testing.pytorch import Function
from torch import nn


def activations():
    def forward(layers, x):
        x = x * 4
        plain = "relu relu6 hardswish hardsigmoid silu mish selu gelu softplus logsigmoid softsign"
        return {name: getattr(F, name)(x) for name in plain.split()} | {
            "sigmoid": x.sigmoid(),
            "tanh": x.tanh(),
            "hardtanh": F.hardtanh(x, -0.5, 2),
            "leaky_relu": F.leaky_relu(x, 0.2),
            "prelu": layers.prelu(x),
            "elu": F.elu(x, 0.7),
            "celu": F.celu(x, 1.5),
            "gelu tanh": F.gelu(x, approximate="tanh"),
            "softplus beta": F.softplus(x, 2, 1),
            "hardshrink": F.hardshrink(x, 1),
            "softshrink": F.softshrink(x),
            "threshold": F.threshold(x, 0.5, -3),
            "glu": F.glu(x, 1),
            "softmax": x.softmax(1),
            "log_softmax": x.log_softmax(-1),
            "clamp": x.clamp(-1, float("inf")),
            "clamp crossed": x.clamp(2, 1),
            "clamp tensor": x.clamp(max=x[0]),
            "clamp_min": x.clamp_min(0.3),
            "dropout": F.dropout(x, 0.5, training=False),
        }

    return Function(forward, prelu=nn.PReLU(4)), [torch.randn(2, 4, 5)]


def arithmetic():
    def forward(_, x, y):
        positive = x.abs() + 0.1
        whole = (x * 10).long()
        anywhere = "neg exp expm1 sin cos tan atan sinh cosh erf floor ceil round trunc sign square"
        inverses = "asin acos asinh acosh atanh"
        above_zero = "sqrt rsqrt log log2 log10 log1p reciprocal"
        pairs = "mul div maximum minimum atan2 fmod remainder lt le gt ge eq ne floor_divide"
        return (
            {name: getattr(x, name)() for name in f"{anywhere} {inverses}".split()}
            | {name: getattr(positive, name)() for name in above_zero.split()}
            | {name: getattr(x, name)(y) for name in pairs.split()}
            | {
                "alpha": torch.add(x, y, alpha=3) - torch.sub(x, 2, alpha=0.5),
                "rsub": 1 - x,
                "pow": positive**y + 2**x + x**2 + positive**0.3,
                "small log1p": (x * 1e-9).log1p(),
                "small expm1": (x * 1e-9).expm1(),
                "integers": whole // 3 + whole % 4 + whole.div(3, rounding_mode="trunc"),
                "promotion": whole / 4 + whole * y + (x > 0) * 2.5,
                "integer against float": whole > 0.5,
                "logic": ((x > 0) & (y > 0)) | ~(x < 1) ^ torch.logical_and(x, y),
                "where": torch.where(x > y, x, 0.5),
                "masked_fill": x.masked_fill(y > 0, float("-inf")),
                "isnan": x.sqrt().isnan(),
                "isinf": (1 / x.round()).isinf(),
                "nan_to_num": (x.sqrt() / x.round()).nan_to_num(3, 4),
                "eye": torch.eye(4, 5) * x.exp2(),
                "one_hot": F.one_hot(whole % 3, 4),
                "meshgrid": torch.stack(torch.meshgrid(x[0, 0], y[:, 0], indexing="ij")),
                "lerp": x.lerp(y, 0.3),
                "addcmul": x.addcmul(x, y, value=2),
                "creation": torch.ones_like(x) + x.new_full((5,), 3) * torch.arange(1, 11, 2),
                "linspace": y * torch.linspace(-1, 1, 5) + torch.zeros(5),
            }
        )

    return Function(forward), [torch.randn(2, 4, 5), torch.randn(4, 1)]


def shapes():
    def forward(_, x):
        return {
            "view": x.view(2, -1).unflatten(1, (4, -1)).flatten(0, 1),
            "permute": x.permute(3, 0, -2, 1).contiguous(),
            "transpose": x.transpose(1, -1).mT.movedim(0, 2),
            "squeeze": x[:1, :, None, 2:3].squeeze(0).squeeze((1, 2)).unsqueeze(-1),
            "expand": x[:, :1].expand(3, -1, 2, -1, -1),
            "slice": x[..., 1::2, -3:],
            "select": x[-1, 2].narrow(0, 1, 3).T,
            "chunk": x.chunk(3, 2)[2],
            "split": x.split([1, 3], 1)[1] + x.split(3, 1)[0],
            "unbind": torch.stack(x.unbind(1)[::2], -1),
            "cat": torch.cat([x, x[:, :0], x[:, 1:].long()], 1),
            "unfold": x.unfold(2, 3, 2),
            "as_strided": (x + 1).as_strided((3, 4), (2, 7), 5),
            "flip": x.flip(1, 3),
            "roll": x.roll((1, -2), (1, 2)) + x.roll(5),
            "repeat": x.repeat(2, 1, 2, 1, 3),
            "repeat_interleave": x.repeat_interleave(2, 1),
            "pixel_shuffle": F.pixel_shuffle(x, 2),
            "pixel_unshuffle": F.pixel_unshuffle(x[0], 2),
            "channel_shuffle": F.channel_shuffle(x, 2),
            "im2col": F.unfold(x, (2, 3), padding=(1, 0), stride=(2, 1)),
            "antialias": F.interpolate(x, (4, 3), mode="bilinear", antialias=True),
            "triangles": x.tril(1) + 2 * x.triu(-2),
            "crop": F.pad(x, (-1, 2, 0, -2), value=1.5),
        } | {
            mode: F.pad(x, (2, 3, 1, -1), mode)
            for mode in ["constant", "reflect", "replicate", "circular"]
        }

    return Function(forward), [torch.randn(2, 4, 6, 8)]


def indexing():
    def forward(layers, x, indices):
        put = x.clone()
        put[:, [2, 0]] = 7.0
        put[x > 1] = -1.0
        return {
            "embedding": layers.embedding(indices),
            "index_select": x.index_select(1, indices[0]),
            "gather": x[0].gather(1, indices),
            "one index": x[:, -indices],
            "neighbours": x[:, indices, indices[0]],
            "apart": x[indices, :, indices[1]],
            "index_put": put,
        }

    model = Function(forward, embedding=nn.Embedding(4, 3))
    return model, [torch.randn(4, 5, 6), torch.randint(4, (2, 3))]


def reductions():
    def forward(_, x):
        along = "sum mean amax amin prod argmax argmin var std logsumexp cumsum"
        return {name: getattr(x, name)(1) for name in along.split()} | {
            "everything": x.sum() + x.max() + x.min() + x.mean(),
            "keepdim": x.mean((0, -1), keepdim=True),
            "max values": x.max(2).values,
            "min indices": x.min(0, keepdim=True).indices,
            "topk values": x.topk(2, 1).values,
            "topk indices": x.topk(3, largest=False).indices,
            "sort": x.sort(0, descending=True).values,
            "argsort": (x > 0).int().argsort(stable=True),
            "flat argmax": x.argmax(),
            "biased": x.var((1, 2), correction=0),
            "norms": x.norm(dim=1) + x.norm(1, 1) + x.norm(3, 1) + x.norm(float("inf"), 1),
            "normalize": F.normalize(x),
            "cosine_similarity": F.cosine_similarity(x, x[0, :, :1]),
            "diff": x.diff(dim=1),
            "std_mean": torch.stack(torch.std_mean(x, 2) + torch.var_mean(x, 2)),
            "count": (x > 0).sum(1),
            "any": (x > 1).any(1),
            "all": (x > -1).all(-1),
        }

    return Function(forward), [torch.randn(3, 5, 4)]


def each_layer(layers, *shape):
    def forward(model, x):
        return {repr(layer): layer(x) for layer in model.layers}

    return Function(forward, layers=nn.ModuleList(layers)), [torch.randn(shape)]


def norms():
    layers = [
        nn.BatchNorm1d(6),
        nn.BatchNorm1d(6, eps=0.1, affine=False),
        nn.BatchNorm1d(6, track_running_stats=False),
        nn.InstanceNorm1d(6, affine=True),
        nn.InstanceNorm1d(6, track_running_stats=True),
        nn.GroupNorm(2, 6),
        nn.LayerNorm(5),
        nn.LayerNorm((6, 5), bias=False),
        nn.RMSNorm(5),
        nn.utils.parametrizations.weight_norm(nn.Linear(5, 3), dim=None),
    ]
    return each_layer(layers, 2, 6, 5)


def images():
    layers = [
        nn.Conv2d(4, 6, (3, 2), (2, 1), (1, 2), (1, 2), groups=2),
        nn.Conv2d(4, 4, (2, 4), padding="same", dilation=(3, 1), bias=False),
        nn.Conv2d(4, 2, 3, padding=1, padding_mode="reflect").to(memory_format=torch.channels_last),
        nn.ConvTranspose2d(4, 6, 3, (2, 3), (1, 0), (1, 2), groups=2, dilation=(1, 2)),
        nn.MaxPool2d(3, 2, 1, ceil_mode=True),
        nn.MaxPool2d((2, 3), dilation=(2, 1)),
        nn.MaxPool2d(2, 2, 1, ceil_mode=True),
        nn.AvgPool2d(3, 2, 1, ceil_mode=True),
        nn.AvgPool2d(3, 2, 1, count_include_pad=False),
        nn.AdaptiveAvgPool2d(1),
        nn.AdaptiveAvgPool2d((4, 5)),
        nn.AdaptiveMaxPool2d((3, 2)),
        nn.Upsample(scale_factor=2),
        nn.Upsample(scale_factor=(1.7, 0.6)),
        nn.Upsample((5, 13), mode="nearest-exact"),
        nn.Upsample(scale_factor=1.5, mode="bilinear"),
        nn.Upsample((4, 17), mode="bilinear", align_corners=True),
        nn.Upsample((12, 7), mode="bicubic"),
    ]
    return each_layer(layers, 2, 4, 9, 10)


def unbatched_signals():
    layers = [
        nn.Conv1d(4, 3, 3, padding=2, padding_mode="circular"),
        nn.ConvTranspose1d(4, 2, 4, 2, 1),
        nn.MaxPool1d(3, 2, ceil_mode=True),
        nn.AvgPool1d(4, 3, 2),
        nn.AdaptiveAvgPool1d(3),
        nn.ReflectionPad1d((2, 1)),
        nn.Sequential(nn.Unflatten(0, (2, 2)), nn.Upsample(scale_factor=3, mode="linear")),
        nn.Sequential(nn.Unflatten(0, (1, 4)), nn.Upsample(7)),
    ]
    return each_layer(layers, 4, 10)


def products():
    def forward(layers, x, y):
        mask = torch.arange(5)[:, None] > torch.arange(5)  # The first row sees nothing.
        attention = F.scaled_dot_product_attention
        return {
            "linear": layers.linear(x),
            "matmul": x @ y,
            "vectors": (y[:, 0] @ x.mT) + (x @ y[:, 1]),
            "bmm": x[0].bmm(x[1].mT),
            "addmm": torch.addmm(y[0], x[0, 0], y, beta=0.5, alpha=2),
            "baddbmm": torch.baddbmm(x[0, :, :, :1], x[0], x[1].mT, alpha=0.5),
            "outer": y[0].outer(y[1]),
            "einsum": torch.einsum("b...ij,jk,bhlj->k...ib", x, y, x),
            "attention": attention(x, x * 2, x + 1),
            "causal": attention(x, x, x, is_causal=True, scale=0.3),
            "masked": attention(x, x, x, mask),
            "shared heads": attention(x, x[:, :2], x[:, 2:], enable_gqa=True),
            "encoder": layers.encoder(x[0]),
        }

    encoder = nn.TransformerEncoderLayer(6, 2, 8, batch_first=True)
    model = Function(forward, linear=nn.Linear(6, 3), encoder=encoder)
    return model, [torch.randn(2, 4, 5, 6), torch.randn(6, 3)]


def recurrent():
    def forward(layers, x, state):
        lstm, (hidden, cell) = layers.lstm(x)
        gru, gru_hidden = layers.gru(x, state)
        step = layers.lstm_cell(x[0], (state[0], state[1]))
        return *step, lstm, hidden, cell, gru, gru_hidden, layers.gru_cell(x[0]), *layers.rnn(x)

    model = Function(
        forward,
        lstm=nn.LSTM(4, 5, 2, batch_first=True, bidirectional=True, proj_size=3),
        gru=nn.GRU(4, 5, 2, bias=False),
        rnn=nn.RNN(4, 3, nonlinearity="relu", bidirectional=True),
        lstm_cell=nn.LSTMCell(4, 5),
        gru_cell=nn.GRUCell(4, 5),
    )
    return model, [torch.randn(3, 2, 4), torch.randn(2, 2, 5)]


def spectra():
    def forward(_, x):
        window = torch.hann_window(12)
        frames = torch.stft(x, 16, 5, 12, window, normalized=True, return_complex=True)
        bare = torch.stft(x[0], 8, window=torch.ones(8), center=False, return_complex=True)
        return {
            "power": frames.reshape(1, 2, 9, -1).transpose(-1, -2).abs() ** 2,
            "parts": frames.real - 2 * frames[:, :1].imag,
            "angle": bare[1:-1].angle(),
            "rfft": torch.view_as_real(torch.fft.rfft(x, 50, norm="ortho")),
            "windows": torch.hamming_window(9, periodic=False) + torch.blackman_window(9),
        }

    return Function(forward), [torch.randn(2, 40)]


def inverse_spectra():
    def forward(_, x, mask):
        pairs = torch.view_as_complex(x.reshape(2, 30, 2))
        doubled = pairs.clone()
        conjugates = doubled.conj()
        doubled *= 2
        return {
            "correlation": torch.fft.irfft(pairs * conjugates, 60),
            "polar": torch.view_as_real(torch.polar(mask.abs(), mask[0])),
            "irfft": torch.fft.irfft(torch.complex(mask, 2 * mask), dim=1, norm="ortho"),
            "odd": torch.fft.irfft(0.5 * pairs, 63, norm="forward"),
            "prime": torch.fft.irfft(pairs, 37),
            "fft": torch.view_as_real(torch.fft.fft(pairs, 32)),
            "ifft": torch.view_as_real(torch.fft.ifft(pairs) * torch.fft.ifft(x, 30, norm="ortho")),
        }

    return Function(forward), [torch.randn(2, 60), torch.randn(2, 13, 7)]


def rarer_layers():
    def forward(layers, x):
        return layers.normed(x), layers.tanh_cell(x[0]), layers.relu_cell(x[0], x[1])

    model = Function(
        forward,
        normed=nn.utils.parametrizations.spectral_norm(nn.Conv1d(5, 3, 2)),
        tanh_cell=nn.RNNCell(4, 3, bias=False),
        relu_cell=nn.RNNCell(4, 4, nonlinearity="relu"),
    )
    return model, [torch.randn(2, 5, 4)]


FAMILIES = [
    activations,
    arithmetic,
    shapes,
    indexing,
    reductions,
    norms,
    images,
    unbatched_signals,
    products,
    recurrent,
    rarer_layers,
    spectra,
    inverse_spectra,
]
