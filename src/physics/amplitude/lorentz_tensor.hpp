// Contracts the tensors of UFO Lorentz structures component by component, as ALOHA does (de Aquino, Link, Maltoni,
// Mattelaer and Stelzer, arXiv:1108.2041). Tracing drops the many zeros. wavefunctions.hpp states the conventions.
#pragma once

#include <vector>

#include "jit/ir/complex.hpp"
#include "physics/amplitude/structure_terms.hpp"
#include "physics/kinematics/momentum.hpp"

namespace hemera {

/// A traced tensor with spinor indices and upper Lorentz indices. The last index runs fastest.
struct LorentzTensor {
    struct TensorIndex {
        /// Indices with the same number are summed over.
        int name;
        bool is_spinor;
        bool operator==(const TensorIndex&) const = default;
    };

    static LorentzTensor of(const Momentum& p, int index) { return {{{index, false}}, {{p.e}, {p.x}, {p.y}, {p.z}}}; }
    /// The indices of a wavefunction. A scalar has none, a spinor or a vector has `single`, a vector-spinor has
    /// `single` once of each kind, and a tensor has `first` and `second`.
    static std::vector<TensorIndex> indices_of(int spin, int single, int first, int second);
    /// Gives the values with the indices in that order. It is an InputError if the tensor has other indices.
    std::vector<Complex> in_order(const std::vector<TensorIndex>& order) const;

    std::vector<TensorIndex> indices;
    std::vector<Complex> values;
};

/// Gives the metric, the Levi-Civita tensor or a Dirac matrix. As in MadGraph, Epsilon(0,1,2,3) is -1, and Sigma(mu,nu)
/// is i [gamma^mu, gamma^nu] / 4.
LorentzTensor constant_tensor(const IndexedSymbol& symbol);

/// Multiplies the tensors and the coefficient, and sums over repeated indices.
LorentzTensor contract(std::vector<LorentzTensor> tensors, Complex coefficient);

}  // namespace hemera
