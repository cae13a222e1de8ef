"""scGNN's feature autoencoder, which embeds cells by compressing their expression."""

import torch
from torch import Tensor, nn

BATCH = 256
PENALTY_PER_CELL = 1 / 12_800
"""The authors add the absolute weights once to a batch of up to 12,800 cells, which flattens small data sets."""


class FeatureAutoencoder:
    """Genes -> 512 -> 128 -> 512 -> genes. One network and one optimiser carry on through every training."""

    def __init__(self, expression: Tensor) -> None:
        n_genes = expression.shape[1]
        self._encoder = nn.Sequential(nn.Linear(n_genes, 512), nn.ReLU(), nn.Linear(512, 128), nn.ReLU())
        self._decoder = nn.Sequential(nn.Linear(128, 512), nn.ReLU(), nn.Linear(512, n_genes), nn.ReLU())
        self._network = nn.Sequential(self._encoder, self._decoder).to(expression.device)
        self._optimizer = torch.optim.Adam(self._network.parameters(), lr=1e-3, fused=True)

    def fit(self, expression: Tensor, epochs: int) -> tuple[Tensor, Tensor]:
        """Train on these cells, and return their embedding and their reconstruction."""
        for _ in range(epochs):
            for rows in torch.randperm(len(expression)).split(BATCH):
                self._step(expression[rows])
        with torch.no_grad():
            embedding = self._encoder(expression)
            return embedding, self._decoder(embedding)

    def _step(self, batch: Tensor) -> None:
        """Descend on 0.1 x the squared error plus the absolute weights, whose gradient is added by hand."""
        self._optimizer.zero_grad()
        (0.1 * nn.functional.mse_loss(self._network(batch), batch, reduction="sum")).backward()
        for weights in self._network.parameters():
            assert weights.grad is not None
            weights.grad.add_(weights.detach().sign(), alpha=len(batch) * PENALTY_PER_CELL)
        self._optimizer.step()
