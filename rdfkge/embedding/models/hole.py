"""HolE (Nickel et al. 2016). The circular correlation is a product of spectra.

score(s, r, o) = Σₖ rₖ Σᵢ sᵢ·oᵢ₊ₖ
"""

from torch import Tensor
from torch.fft import irfft, rfft

from rdfkge.embedding.comparisons.dot import TrilinearModel


class HolE(TrilinearModel):
    def query(self, askers: Tensor, roles: Tensor) -> Tensor:
        return irfft(rfft(askers) * rfft(roles), n=roles.shape[1])

    def role_query(self, subjects: Tensor, objects: Tensor) -> Tensor:
        return irfft(rfft(subjects).conj() * rfft(objects), n=objects.shape[1])
