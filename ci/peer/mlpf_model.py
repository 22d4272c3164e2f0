"""MLPF's networks in plain PyTorch, in every dialect."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mlpf_config import REGRESSED, Config

Tensors = dict[str, Tensor]

ACTIVATIONS = {"elu": nn.ELU, "relu": nn.ReLU, "relu6": nn.ReLU6, "leakyrelu": nn.LeakyReLU, "gelu": nn.GELU}


def finite(x: Tensor) -> Tensor:
    return torch.nan_to_num(x, 0.0, 0.0, 0.0)


def widen(x: Tensor) -> Tensor:
    """At least float32."""
    return x if x.dtype == torch.float64 else x.float()


def mlp(c: Config, n_in: int, n_out: int) -> nn.Sequential:
    act = ACTIVATIONS[c.activation]()
    return nn.Sequential(nn.Linear(n_in, c.width), act, nn.LayerNorm(c.width), nn.Identity(), nn.Linear(c.width, n_out))


def feed_forward(c: Config, dim: int) -> nn.Sequential:
    act = ACTIVATIONS[c.activation]
    return nn.Sequential(nn.Linear(dim, c.width), act(), nn.Linear(c.width, dim), act())


def to_heads(x: Tensor, heads: int) -> Tensor:
    """[..., n, heads * d] -> [..., heads, n, d]"""
    return x.reshape(*x.shape[:-1], heads, -1).transpose(-2, -3)


def from_heads(x: Tensor) -> Tensor:
    x = x.transpose(-2, -3)
    return x.reshape(*x.shape[:-2], -1)


def attend(q: Tensor, k: Tensor, v: Tensor, heads: int, keys: Tensor | None = None) -> Tensor:
    allowed = None if keys is None else keys[:, None, None, :]
    return from_heads(F.scaled_dot_product_attention(*(to_heads(t, heads) for t in (q, k, v)), attn_mask=allowed))


class OnnxAttention(torch.autograd.Function):
    """Exports as ONNX Runtime's fused operator, not as an N x N softmax."""

    @staticmethod
    def forward(ctx: Any, q: Tensor, k: Tensor, v: Tensor, heads: int) -> Tensor:
        return attend(q, k, v, heads)

    @staticmethod
    def symbolic(g: Any, q: Any, k: Any, v: Any, heads: int) -> Any:
        return g.op("com.microsoft::MultiHeadAttention", q, k, v, num_heads_i=heads).setType(q.type())


class RMSNorm(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(dim))

    def forward(self, x: Tensor) -> Tensor:
        y = widen(x)
        return (y * torch.rsqrt((y * y).mean(-1, keepdim=True) + 1e-6) * self.weight).to(x.dtype)


class Attention(nn.Module):
    def __init__(self, dim: int, heads: int) -> None:
        super().__init__()
        self.dim, self.heads = dim, heads
        self.in_proj_weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(3 * dim, dim)))
        self.in_proj_bias = nn.Parameter(torch.zeros(3 * dim))
        self.out_proj = nn.Linear(dim, dim)

    def project(self, q: Tensor, x: Tensor) -> list[Tensor]:
        maps = zip((q, x, x), self.in_proj_weight.split(self.dim), self.in_proj_bias.split(self.dim), strict=False)
        return [F.linear(source, weight, bias) for source, weight, bias in maps]

    def forward(self, q: Tensor, x: Tensor, keys: Tensor | None = None) -> Tensor:
        q, k, v = self.project(q, x)
        if keys is None and torch.onnx.is_in_onnx_export():
            return self.out_proj(OnnxAttention.apply(q, k, v, self.heads))
        return self.out_proj(attend(q, k, v, self.heads, keys))


class Readout(nn.Module):
    """A learned query summarises the event, and the summary is added to every element."""

    def __init__(self, c: Config, dim: int) -> None:
        super().__init__()
        choices = ([c.num_heads] if c.conv_type == "attention" else []) + [8, 4, 2, 1]
        self.mha = Attention(dim, next(h for h in choices if dim % h == 0))
        self.query_norm, self.key_norm, self.post_norm = (nn.LayerNorm(dim) for _ in range(3))
        self.ffn = feed_forward(c, dim)

    def forward(self, r: Tensor, mask: Tensor, query: Tensor) -> Tensor:
        y = r + self.mha(self.query_norm(query).expand(r.shape[0], 1, -1), self.key_norm(r), mask)
        return (y + self.ffn(self.post_norm(y))) * mask[..., None]


class AttentionBlock(nn.Module):
    """Padded queries are discarded at the end, so they are not zeroed first."""

    def __init__(self, c: Config, last: bool) -> None:
        super().__init__()
        self.c, self.last = c, last
        self.mha = Attention(c.embedding_dim, c.num_heads)
        self.norm0, self.norm1 = nn.LayerNorm(c.embedding_dim), nn.LayerNorm(c.embedding_dim)
        self.seq = feed_forward(c, c.embedding_dim)

    def forward(self, x: Tensor, mask: Tensor, embedding: Tensor) -> Tensor:
        v2 = self.c.dialect == "v2"
        n = self.norm0(x * mask[..., None] if v2 else x)
        y = (n if v2 else x) + self.mha(embedding if self.last else n, n, mask if self.c.mask_keys else None)
        if self.c.dialect not in ("v2.5", "v3.0"):
            y = y + self.seq(self.norm1(y))
        return y * mask[..., None]


class GatedMLP(nn.Module):
    def __init__(self, n_in: int, hidden: int, n_out: int) -> None:
        super().__init__()
        self.gate_proj, self.up_proj = nn.Linear(n_in, hidden, False), nn.Linear(n_in, hidden, False)
        self.down_proj = nn.Linear(hidden, n_out, False)

    def forward(self, x: Tensor) -> Tensor:
        return self.down_proj(F.silu(self.gate_proj(x)) * self.up_proj(x))


class DistanceKernel(nn.Module):
    """Decays with distance, with the exact diagonal. Returns [B, bins, 1, S, S]; only columns are masked."""

    def forward(self, u: Tensor, m: Tensor) -> Tensor:
        with torch.autocast(u.device.type, enabled=False):
            u = widen(u)
            square = (u * u).sum(-1, keepdim=True)
            d2 = (square + square.transpose(-1, -2)) - 2 * (u @ u.transpose(-1, -2))
            d2 = d2 * (1 - torch.eye(u.shape[-2], dtype=u.dtype, device=u.device))
            return (torch.exp(-0.1 * d2.clamp(1e-6, 1e6).sqrt()) * m.transpose(-1, -2)).unsqueeze(2)


class SoftmaxKernel(nn.Module):
    """Attention within a bin. Returns [B, bins, heads, S, S]."""

    def __init__(self, dim: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.W_q, self.W_k = nn.Linear(dim, dim), nn.Linear(dim, dim)
        self.q_norm, self.k_norm = RMSNorm(dim // heads), RMSNorm(dim // heads)

    def forward(self, u: Tensor, m: Tensor) -> Tensor:
        q, k = self.q_norm(to_heads(self.W_q(u), self.heads)), self.k_norm(to_heads(self.W_k(u), self.heads))
        pair = (m & m.transpose(-1, -2)).unsqueeze(2)
        logits = q @ k.transpose(-1, -2) * q.shape[-1] ** -0.5
        return logits.masked_fill(~pair, -1e9).softmax(-1) * pair


class Binning(nn.Module):
    """Sorts the elements by a locality-sensitive hash. Returns the hash and the permutation."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        self.c, self.rotations = c, c.max_num_bins // 2
        if c.modern:
            self.lsh_proj = nn.Linear(c.distance_dim, c.num_and_hashes * self.rotations, False).requires_grad_(False)
            nn.init.normal_(self.lsh_proj.weight)
        else:
            self.codebook_random_rotations = nn.Parameter(torch.randn(c.distance_dim, self.rotations), False)
        softmax = c.kernel_type == "attention"
        self.kernel = SoftmaxKernel(c.distance_dim, c.num_attention_heads) if softmax else DistanceKernel()

    def codebook_scores(self, u: Tensor) -> Tensor:
        """Up to v3, an element's hash is the place of its highest score."""
        p = u @ self.codebook_random_rotations[:, : max(1, int(u.shape[1]) // self.c.bin_size // 2)]
        return torch.cat([p, -p], -1)

    def forward(self, u: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        c, n = self.c, int(u.shape[1])
        if n % c.bin_size:
            raise ValueError(f"padded length {n} is not a multiple of bin_size {c.bin_size}")
        live = n // c.bin_size // 2
        places = [c.max_num_bins**a for a in range(c.num_and_hashes)]
        with torch.autocast(u.device.type, enabled=False):
            u = widen(u.detach())
            if not c.modern:
                code = self.codebook_scores(u).argmax(-1)
            elif live < self.rotations:
                code = torch.full_like(mask, (self.rotations + live) * sum(places), dtype=torch.long)
            else:
                parts = self.lsh_proj(u).split(self.rotations, -1)
                code = sum(torch.cat([p, -p], -1).argmax(-1) * place for p, place in zip(parts, places, strict=False))
        # Appending the index makes every key unique, so any sort gives the stable order.
        key = torch.where(mask, code, c.max_num_bins * places[-1]) * n + torch.arange(n, device=u.device)
        return code, key.topk(n, largest=False).indices  # a full sort that exports to ONNX


class GHConv(nn.Module):
    """A gated highway convolution over each bin."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        dim, self.transposed = c.embedding_dim, not c.modern
        self.W_t, self.W_h, self.theta = (
            nn.Parameter(nn.init.xavier_uniform_(torch.empty(dim, dim))) for _ in range(3)
        )
        self.b_t = nn.Parameter(torch.zeros(dim))

    def forward(self, v: Tensor, kernel: Tensor) -> Tensor:
        w_t, w_h, theta = (w.T if self.transposed else w for w in (self.W_t, self.W_h, self.theta))
        mixed = from_heads(kernel @ to_heads(F.linear(v, theta), kernel.shape[2]))
        return F.elu(torch.lerp(F.linear(v, w_h), mixed, torch.sigmoid(F.linear(v, w_t, self.b_t))))


class InterBin(Attention):
    """Attention between the bins' centres."""

    def __init__(self, dim: int, heads: int) -> None:
        super().__init__(dim, heads)
        self.layernorm, self.q_norm, self.k_norm = RMSNorm(dim), RMSNorm(dim // heads), RMSNorm(dim // heads)

    def mix(self, v: Tensor, m: Tensor) -> Tensor:
        count = m.sum(2).to(v.dtype)
        centre = (v * m).sum(2) / (count + 1e-6)
        q, k, values = self.project(centre, centre)
        q, k = (from_heads(norm(to_heads(t, self.heads))) for norm, t in ((self.q_norm, q), (self.k_norm, k)))
        context = self.out_proj(attend(q, k, values, self.heads, count[..., 0] > 0))
        return v + self.layernorm(centre + context).unsqueeze(2)


class GraphBlock(nn.Module):
    """The kernel ignores padded columns, so padded rows are zeroed once, at the end."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        if c.num_or_hashes != 1:
            raise ValueError("num_or_hashes must be 1")
        dim, hidden, self.bin_size = c.embedding_dim, c.ffn_dist_hidden_dim, c.bin_size
        if c.modern:
            norm, distance = RMSNorm(dim), GatedMLP(dim, hidden, c.distance_dim)
        else:
            sizes = [dim, *[hidden] * c.ffn_dist_num_layers, c.distance_dim]
            layers = [layer for a, b in itertools.pairwise(sizes) for layer in (nn.Linear(a, b), nn.ELU())]
            norm, distance = nn.LayerNorm(dim, 1e-6), nn.Sequential(*layers)
        self.layernorm1 = norm if c.layernorm else nn.Identity()
        self.ffn_dist = distance
        self.message_building_layer = Binning(c)
        self.message_passing_layers = nn.ModuleList(GHConv(c) for _ in range(c.num_node_messages))
        self.interbin_attention = InterBin(dim, c.num_interbin_heads) if c.use_interbin_attention else None

    def forward(self, x: Tensor, mask: Tensor, embedding: Tensor) -> Tensor:
        batch, n, dim = x.shape
        normed = self.layernorm1(x)
        u = self.ffn_dist(normed)
        _, perm = self.message_building_layer(u, mask)
        rows = (perm + torch.arange(batch, device=x.device)[:, None] * n).flatten()

        def binned(t: Tensor) -> Tensor:
            return t.flatten(0, 1).index_select(0, rows).reshape(batch, -1, self.bin_size, t.shape[-1])

        v, m = binned(normed), binned(mask[..., None])
        kernel = self.message_building_layer.kernel(binned(u), m)
        for conv in self.message_passing_layers:
            v = conv(v, kernel)
        if self.interbin_attention is not None:
            v = self.interbin_attention.mix(v, m)
        inverse = torch.zeros_like(rows).scatter(0, rows, torch.arange(batch * n, device=x.device))
        return (v * m).reshape(-1, dim).index_select(0, inverse).reshape(batch, n, dim)


class Regression(nn.Module):
    def __init__(self, c: Config, dim: int, mode: str) -> None:
        super().__init__()
        self.mode, types = mode, len(c.elemtypes)
        if mode == "direct-elemtype-split":
            self.nn = nn.ModuleList(mlp(c, dim, 1) for _ in range(types))
        elif mode == "linear-elemtype":
            self.nn1, self.nn2 = mlp(c, dim, types), mlp(c, dim, types)
        else:
            self.nn = mlp(c, dim, {"linear": 2, "direct-elemtype": types}.get(mode, 1))

    def forward(self, z: Tensor, original: Tensor, is_type: Tensor) -> Tensor:
        def pick(y: Tensor) -> Tensor:
            return (y * is_type).sum(-1, keepdim=True)

        if self.mode == "direct-elemtype-split":
            return pick(torch.cat([head(z) for head in self.nn], -1))
        if self.mode == "linear-elemtype":
            return original * pick(self.nn1(z)) + pick(self.nn2(z))
        y = self.nn(z)
        match self.mode:
            case "linear":
                return original * y[..., :1] + y[..., 1:]
            case "direct-elemtype":
                return pick(y)
            case "additive":
                return original + y
            case "multiplicative":
                return original * y
        return y


class TaskWeights(nn.Module):
    """Calibrated weights of the loss terms, on one rank. Of the calibration state only the weights are saved."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("weights", torch.ones(2 + len(REGRESSED)))

    def calibrate(self, history: Sequence[Tensors]) -> None:
        mean = torch.stack(
            [torch.stack([t for name, t in terms.items() if name != "Total"]) for terms in history]
        ).mean(0)
        self.weights.copy_((mean[0] / mean.clamp_min(1e-8)).clamp(1e-2, 1e3))


class MLPF(nn.Module):
    """State dict keys are those of the configured dialect."""

    def __init__(self, c: Config) -> None:
        super().__init__()
        self.c = c
        self.register_buffer("types", torch.tensor(list(c.elemtypes), dtype=torch.float32), persistent=False)
        if not c.modern:
            self.stacks = {tag: (f"nn0_{tag}", f"conv_{tag}") for tag in ("id", "reg")}
            self.norms = ("final_norm_id", "final_norm_reg")
        else:
            split = {tag: (f"_nn0_{tag}", f"_backbone_{tag}") for tag in ("id", "reg")}
            self.stacks = split if c.split_backbone else {"shared": ("nn0", "backbone")}
            self.norms = ("classification_norm", "regression_norm")
        for encoder, blocks in self.stacks.values():
            self.add_module(encoder, self._encoder())
            self.add_module(blocks, nn.ModuleList(self._block(i) for i in range(c.num_convs)))
        dim = c.embedding_dim * (max(1, c.num_convs) if c.representation == "concat" else 1)
        for name in self.norms:
            self.add_module(name, nn.LayerNorm(dim) if c.final_norm else nn.Identity())
        if c.task_queries:
            self.classification_query, self.regression_query = (
                nn.Parameter(0.02 * torch.randn(1, 1, dim)) for _ in range(2)
            )
            self.classification_readout, self.regression_readout = Readout(c, dim), Readout(c, dim)
        self.nn_binary_particle, self.nn_pid = mlp(c, dim, 2), mlp(c, dim, c.num_classes)
        self.nn_pu = mlp(c, dim, c.pu_outputs) if c.pu_outputs else None
        for name, mode in zip(REGRESSED, c.regression_modes, strict=False):
            self.add_module(f"nn_{name}", Regression(c, dim, mode))
        self.task_loss_weighter = TaskWeights() if c.dialect == "calib" else None

    def _encoder(self) -> nn.Module:
        c = self.c
        if c.input_encoding == "joint":
            return mlp(c, c.input_dim, c.embedding_dim)
        if c.dialect.startswith("v2"):
            return nn.ModuleList(mlp(c, c.input_dim, c.embedding_dim) for _ in c.elemtypes)
        return mlp(c, c.input_dim, len(c.elemtypes) * c.embedding_dim)

    def _block(self, index: int) -> nn.Module:
        c = self.c
        return AttentionBlock(c, index == c.num_convs - 1) if c.conv_type == "attention" else GraphBlock(c)

    def _stack(self, encoder_name: str, blocks_name: str, x: Tensor, mask: Tensor, is_type: Tensor) -> Tensor:
        c, encoder = self.c, getattr(self, encoder_name)
        e = torch.cat([part(x) for part in encoder], -1) if isinstance(encoder, nn.ModuleList) else encoder(x)
        if c.input_encoding == "split":
            slot = is_type.int().argmax(-1).flatten()
            rows = slot + torch.arange(slot.shape[0], device=x.device) * len(c.elemtypes)
            e = e.reshape(-1, c.embedding_dim).index_select(0, rows).reshape(x.shape[0], -1, c.embedding_dim)
            e = e * is_type.any(-1, keepdim=True)
        if c.dialect == "calib" or (c.modern and c.input_encoding == "joint"):
            e = e * mask[..., None]
        states = [e]
        for block in getattr(self, blocks_name):
            states.append(block(states[-1], mask, e))
        return torch.cat(states[1:] or states, -1) if c.representation == "concat" else states[-1]

    def forward(self, x: Tensor) -> Tensors:
        mask = x[..., 0] != 0
        if self.c.dialect == "calib" and self.c.dataset.endswith("_hits"):
            x = torch.cat([2 - (x[..., 10:11] == 3).to(x.dtype), x[..., 1:]], -1)
        is_type = x[..., :1] == self.types
        results = [self._stack(*names, x, mask, is_type) for names in self.stacks.values()]
        zc, zr = results[0], results[-1]
        if self.c.task_queries:
            zc = self.classification_readout(zc, mask, self.classification_query)
            zr = self.regression_readout(zr, mask, self.regression_query)
        zc, zr = getattr(self, self.norms[0])(zc), getattr(self, self.norms[1])(zr)

        p = [
            getattr(self, f"nn_{name}")(zr, x[..., i + 1 : i + 2], is_type).to(x.dtype)
            for i, name in enumerate(REGRESSED)
        ]
        pt, eta = p[0].detach().exp() * x[..., 1:2], p[1].detach()
        massless = pt.abs() * (eta.exp() + (-eta).exp()) / 2
        p[4] = finite(torch.log(massless / x[..., 5:6])) + F.relu(p[4])
        out = {"binary": self.nn_binary_particle(zc), "pid": self.nn_pid(zc), "momentum": torch.cat(p, -1)}
        if self.nn_pu is not None:
            out["pu"] = self.nn_pu(zc)
        return out if self.c.dialect.startswith("v2") else {name: finite(t) for name, t in out.items()}


def decode(out: Tensors, x: Tensor) -> tuple[Tensor, Tensor]:
    """Class and (pt, eta, sin phi, cos phi, energy) per element; zeros at padding."""
    found, p = (out["binary"].argmax(-1) == 1) & (x[..., 0] != 0), out["momentum"]
    momentum = torch.cat([p[..., :1].exp() * x[..., 1:2], p[..., 1:4], p[..., 4:].exp() * x[..., 5:6]], -1)
    return out["pid"].argmax(-1) * found, torch.where(found[..., None], momentum, 0)
