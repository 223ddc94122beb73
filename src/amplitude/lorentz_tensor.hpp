#pragma once

#include <vector>

#include "amplitude/structure_terms.hpp"
#include "kernel/complex.hpp"

namespace hemera {

/// A traced tensor with spinor indices and upper Lorentz indices. The last index runs fastest.
struct LorentzTensor {
    struct Index {
        int name;
        bool is_spinor;
        bool operator==(const Index&) const = default;
    };

    std::vector<Index> indices;
    std::vector<Complex> values;
};

/// Metric, Gamma, Gamma5, ProjM, ProjP or Identity.
LorentzTensor constant_tensor(const IndexedSymbol& symbol);

/// The components of `coefficient` times the product of the tensors, summed over repeated indices.
std::vector<Complex> contract(std::vector<LorentzTensor> tensors, Complex coefficient);

}  // namespace hemera
