"""The peer's architectures and presets. It needs no PyTorch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

REGRESSED = ("pt", "eta", "sin_phi", "cos_phi", "energy")


@dataclass(frozen=True)
class Config:
    """Architecture; the defaults are the production CLIC model."""

    dialect: str = "head"
    dataset: str = "clic"
    conv_type: str = "attention"
    input_dim: int = 17
    num_classes: int = 6
    elemtypes: Sequence[int] = (1, 2)
    num_convs: int = 3
    embedding_dim: int = 256
    width: int = 256
    activation: str = "elu"
    input_encoding: str = "split"
    representation: str = "last"
    split_backbone: bool = False
    task_queries: bool = True
    final_norm: bool = True
    regression_modes: Sequence[str] = ("direct-elemtype-split", "linear", "linear", "linear", "direct-elemtype-split")
    pu_outputs: int = 0
    # attention
    num_heads: int = 16
    mask_keys: bool = False
    # gnn_lsh
    layernorm: bool = True
    bin_size: int = 100
    max_num_bins: int = 200
    distance_dim: int = 128
    ffn_dist_hidden_dim: int = 128
    ffn_dist_num_layers: int = 2
    num_node_messages: int = 2
    num_or_hashes: int = 1
    num_and_hashes: int = 1
    kernel_type: str = "gaussian"
    num_attention_heads: int = 4
    use_interbin_attention: bool = False
    num_interbin_heads: int = 4

    @property
    def modern(self) -> bool:
        """Has the network that upstream introduced after v3."""
        return self.dialect in ("head", "calib")

    def padded_length(self, elements: int) -> int:
        """The graph network needs whole bins."""
        return elements + -elements % self.bin_size if self.conv_type == "gnn_lsh" else elements


CLIC = Config()
CMS = Config(dataset="cms", input_dim=55, num_classes=9, elemtypes=(1, 4, 5, 6, 8, 9, 10, 11))
V3: dict[str, Any] = {"dialect": "v3", "split_backbone": True, "task_queries": False}
GNN: dict[str, Any] = {"conv_type": "gnn_lsh", "embedding_dim": 128, "width": 128, "num_convs": 2, "final_norm": False}
PRESETS = {  # architecture, events per batch, padded length
    "cms": (CMS, 1, 4096),
    "clic": (CLIC, 16, 256),
    "cms-v3": (replace(CMS, **V3), 1, 4096),
    "clic-v3": (replace(CLIC, **V3), 16, 256),
    "cms-gnn": (replace(CMS, **GNN), 1, 4000),
    "clic-gnn": (replace(CLIC, **GNN), 16, 300),
    "cms-gnn-v3": (replace(CMS, **GNN, **V3, bin_size=32), 1, 4096),
    "clic-gnn-v3": (replace(CLIC, **GNN, **V3, bin_size=32), 16, 256),
    "tiny": (replace(CLIC, embedding_dim=64, width=64, num_heads=4, num_convs=2), 8, 128),
}
