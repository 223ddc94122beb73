#include "physics/amplitude/lorentz_tensor.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>

#include "core/support/error.hpp"

namespace hemera {

namespace {

using TensorIndex = LorentzTensor::TensorIndex;

/// Every index takes four values, so a tensor has 4^rank components.
std::size_t value_count(std::size_t rank) {
    return std::size_t{1} << (2 * rank);
}

/// The Dirac matrices in the chiral basis are gamma^mu = ((0, sigma^mu), (sigma-bar^mu, 0)).
std::vector<Complex> gamma_matrices() {
    const Complex one{1};
    const Complex i{0, 1};
    const std::array<std::array<Complex, 4>, 4> sigma{
        {{one, {}, {}, one}, {Complex{}, one, one, {}}, {Complex{}, -i, i, {}}, {one, {}, {}, -one}}};
    std::vector<Complex> values(value_count(3));
    for (std::size_t mu = 0; mu < 4; ++mu) {
        for (std::size_t entry = 0; entry < 4; ++entry) {
            const std::size_t at = 16 * mu + 4 * (entry / 2) + entry % 2;
            values[at + 2] = sigma[mu][entry];
            values[at + 8] = mu == 0 ? sigma[mu][entry] : -sigma[mu][entry];
        }
    }
    return values;
}

std::vector<Complex> sigma_matrices() {
    const std::vector<Complex> gamma = gamma_matrices();
    std::vector<Complex> values(value_count(4));
    for (std::size_t at = 0; at < values.size(); ++at) {
        const auto product = [&](std::size_t mu, std::size_t nu, std::size_t k) {
            return gamma[16 * mu + at % 16 / 4 * 4 + k] * gamma[16 * nu + 4 * k + at % 4];
        };
        for (std::size_t k = 0; k < 4; ++k)
            values[at] += Complex{0, 0.25} * (product(at / 64, at / 16 % 4, k) - product(at / 16 % 4, at / 64, k));
    }
    return values;
}

std::vector<Complex> levi_civita() {
    std::vector<Complex> values;
    for (int at = 0; at < 256; ++at) {
        const auto [a, b, c, d] = std::array{at / 64, at / 16 % 4, at / 4 % 4, at % 4};
        // The product of all differences is +-12 for a permutation, and else 0. Adding 0.0 avoids a negative zero.
        values.push_back({(a - b) * (c - a) * (d - a) * (c - b) * (d - b) * (d - c) / 12.0 + 0.0});
    }
    return values;
}

bool has(const LorentzTensor& tensor, const TensorIndex& index) {
    return std::ranges::count(tensor.indices, index) > 0;
}

/// For each set of values of `all`, with the last running fastest, this gives the place of the tensor's component.
std::vector<std::uint32_t> places_in(const LorentzTensor& tensor, const std::vector<TensorIndex>& all) {
    std::vector<std::uint32_t> places(value_count(all.size()));
    std::size_t known = 1;
    for (const TensorIndex& index : all | std::views::reverse) {
        std::uint32_t stride = 0;
        for (const TensorIndex& own : tensor.indices) stride = 4 * stride + (own == index ? 1 : 0);
        for (std::size_t i = known; i < 4 * known; ++i) places[i] = places[i - known] + stride;
        known *= 4;
    }
    return places;
}

LorentzTensor contract_pair(const LorentzTensor& a, const LorentzTensor& b) {
    LorentzTensor result;
    std::vector<TensorIndex> summed;
    result.indices.reserve(a.indices.size() + b.indices.size());
    for (const TensorIndex& index : a.indices) (has(b, index) ? summed : result.indices).push_back(index);
    std::ranges::copy_if(b.indices, std::back_inserter(result.indices),
                         [&](const TensorIndex& index) { return !has(a, index); });
    constexpr std::size_t max_rank = 10;
    if (result.indices.size() + summed.size() > max_rank)
        throw InputError("a product of tensors has more than {} indices.", max_rank);
    result.values.resize(value_count(result.indices.size()));

    // One counter runs over the free indices and, fastest, the summed ones.
    std::vector<TensorIndex> all = result.indices;
    all.insert(all.end(), summed.begin(), summed.end());
    const std::vector<std::uint32_t> in_a = places_in(a, all);
    const std::vector<std::uint32_t> in_b = places_in(b, all);
    // All Lorentz indices are upper ones, so each summed spatial index brings a minus sign from the metric. This has
    // the low bit of each digit of the counter that belongs to a summed Lorentz index.
    std::size_t lorentz_digits = 0;
    for (const TensorIndex& index : summed) lorentz_digits = 4 * lorentz_digits + (index.is_spinor ? 0 : 1);
    for (std::size_t counter = 0; counter < in_a.size(); ++counter) {
        const Complex& left = a.values[in_a[counter]];
        const Complex& right = b.values[in_b[counter]];
        if (left.is_zero() || right.is_zero()) continue;
        const Complex term = left * right;
        const int spatial = std::popcount((counter | counter >> 1) & lorentz_digits);
        result.values[counter >> (2 * summed.size())] += spatial % 2 == 0 ? term : -term;
    }
    return result;
}

/// Chooses the pair of tensors whose contraction has the lowest rank. On a tie Lorentz indices go first, because a
/// slashed vector is sparse and is shared by all spinors that it multiplies.
std::optional<std::pair<std::size_t, std::size_t>> cheapest_pair(const std::vector<LorentzTensor>& tensors) {
    std::map<std::pair<std::size_t, bool>, std::pair<std::size_t, std::size_t>> by_cost;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
        for (std::size_t j = i + 1; j < tensors.size(); ++j) {
            std::size_t shared = 0;
            bool spinor = false;
            for (const TensorIndex& index : tensors[i].indices) {
                if (!has(tensors[j], index)) continue;
                ++shared;
                spinor = spinor || index.is_spinor;
            }
            const std::size_t rank = tensors[i].indices.size() + tensors[j].indices.size() - 2 * shared;
            if (shared > 0) by_cost.try_emplace({rank, spinor}, i, j);
        }
    }
    return by_cost.empty() ? std::nullopt : std::optional(by_cost.begin()->second);
}

}  // namespace

LorentzTensor constant_tensor(const IndexedSymbol& symbol) {
    const std::vector<int>& at = symbol.indices;
    static const std::vector<Complex> gamma = gamma_matrices();
    if (symbol.name == "Gamma") return {{{at[0], false}, {at[1], true}, {at[2], true}}, gamma};
    if (symbol.name == "Sigma")
        return {{{at[0], false}, {at[1], false}, {at[2], true}, {at[3], true}}, sigma_matrices()};
    if (symbol.name == "Epsilon" && at.size() == 4)
        return {{{at[0], false}, {at[1], false}, {at[2], false}, {at[3], false}}, levi_civita()};
    if (symbol.name == "C")
        return {{{at[0], true}, {at[1], true}}, {{}, {-1}, {}, {}, {1}, {}, {}, {}, {}, {}, {}, {1}, {}, {}, {-1}, {}}};
    static const std::map<std::string, std::array<double, 4>> diagonals{
        {"Metric", {1, -1, -1, -1}}, {"IdentityL", {1, -1, -1, -1}}, {"Identity", {1, 1, 1, 1}},
        {"Gamma5", {-1, -1, 1, 1}},  {"ProjM", {1, 1, 0, 0}},        {"ProjP", {0, 0, 1, 1}}};
    const auto diagonal = diagonals.find(symbol.name);
    if (diagonal == diagonals.end()) throw InputError("the Lorentz structure {} is not supported.", symbol.name);
    const bool spinor = symbol.name != "Metric" && symbol.name != "IdentityL";
    LorentzTensor tensor{{{at[0], spinor}, {at[1], spinor}}, std::vector<Complex>(value_count(2))};
    for (std::size_t i = 0; i < 4; ++i) tensor.values[5 * i] = {diagonal->second[i]};
    return tensor;
}

std::vector<TensorIndex> LorentzTensor::indices_of(int spin, int single, int first, int second) {
    if (spin == 1) return {};
    if (spin == 4) return {{single, false}, {single, true}};
    if (spin == 5) return {{first, false}, {second, false}};
    return {{single, spin == 2}};
}

std::vector<Complex> LorentzTensor::in_order(const std::vector<TensorIndex>& order) const {
    if (!std::ranges::is_permutation(indices, order))
        throw InputError("its indices do not fit the spins of the particles.");
    std::vector<Complex> result(values.size());
    for (std::size_t at = 0; at < values.size(); ++at) {
        std::size_t place = 0;
        for (const TensorIndex& index : order)
            place = 4 * place + (at >> (2 * (indices.end() - std::ranges::find(indices, index) - 1)) & 3U);
        result[place] = values[at];
    }
    return result;
}

LorentzTensor contract(std::vector<LorentzTensor> tensors, Complex coefficient) {
    while (const auto pair = cheapest_pair(tensors)) {
        tensors[pair->first] = contract_pair(tensors[pair->first], tensors[pair->second]);
        tensors.erase(tensors.begin() + static_cast<std::ptrdiff_t>(pair->second));
    }
    LorentzTensor result{{}, {{1}}};
    for (const LorentzTensor& tensor : tensors) {
        if (tensor.indices.empty()) {
            coefficient = coefficient * tensor.values[0];
        } else {
            result = result.indices.empty() ? tensor : contract_pair(result, tensor);
        }
    }
    for (Complex& value : result.values) value = coefficient * value;
    return result;
}

}  // namespace hemera
