#pragma once

#include <complex>
#include <string>
#include <vector>

namespace hemera {

/// A tensor in a colour or Lorentz structure, as in Gamma(3,2,-1). Positive indices are the vertex's slots, counted
/// from 1; a negative one is summed.
struct IndexedSymbol {
    std::string name;
    std::vector<int> indices;

    auto operator<=>(const IndexedSymbol&) const = default;
};

struct StructureTerm {
    std::complex<double> coefficient;
    std::vector<IndexedSymbol> factors;
};

/// A structure in UFO notation, multiplied out.
std::vector<StructureTerm> expand_structure(const std::string& text);

}  // namespace hemera
