#include "amplitude/colour_tensor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "amplitude/structure_terms.hpp"
#include "support/error.hpp"

namespace hemera {

namespace {

using Label = ColourFlow::Label;

constexpr double colours = 3;
constexpr auto label_count = static_cast<Label>(ColourFlow::label_count);

/// Joins the link into `end` to the link out of `start`. A loop that closes gives N.
double splice(ColourFlow& flow, Label end, Label start) {
    const Label from = flow.before(end);
    const Label to = flow.after(start);
    flow.link(start, ColourFlow::none);
    if (from == start) return colours;
    flow.link(from, to);
    return 1;
}

void add(ColourTensor& tensor, const ColourFlow& flow, double coefficient) {
    for (Label label = 0; label < label_count; ++label) {
        if (flow.after(label) == label) return;  // Tr T^a = 0
    }
    const auto entry = tensor.try_emplace(flow, 0).first;
    entry->second += coefficient;
    if (std::abs(entry->second) <= 1e-12 * std::abs(coefficient)) tensor.erase(entry);
}

/// Sums over the indices x and y. For gluons, T^a_ij T^a_kl = (d_il d_kj - d_ij d_kl / N) / 2.
void add_summed(ColourTensor& tensor, ColourFlow flow, double coefficient, Label x, Label y,
                SuppressedFlows suppressed) {
    const bool x_starts = flow.after(x) != ColourFlow::none;
    const bool x_ends = flow.before(x) != ColourFlow::none;
    if (x_starts && x_ends) {
        ColourFlow singlet = flow;
        double loops = splice(singlet, x, x);
        loops *= splice(singlet, y, y);
        if (suppressed == SuppressedFlows::apart) ++singlet.suppression;
        add(tensor, singlet, -coefficient * loops / (2 * colours));
        coefficient /= 2;
    }
    if (x_ends) coefficient *= splice(flow, x, y);
    if (x_starts) coefficient *= splice(flow, y, x);
    add(tensor, flow, coefficient);
}

ColourFlow merged(ColourFlow a, const ColourFlow& b) {
    for (Label label = 0; label < label_count; ++label) {
        if (b.after(label) != ColourFlow::none) a.link(label, b.after(label));
    }
    a.suppression += b.suppression;
    return a;
}

ColourFlow chain(const std::vector<Label>& labels) {
    ColourFlow flow;
    for (std::size_t i = 1; i < labels.size(); ++i) flow.link(labels[i - 1], labels[i]);
    return flow;
}

/// The Kronecker delta between `a`, of that representation, and its conjugate `b`.
ColourTensor identity(Label a, Label b, int representation) {
    switch (representation) {
        case 1: return {{ColourFlow(), 1}};
        case 3: return {{chain({a, b}), 1}};
        case -3: return {{chain({b, a}), 1}};
        case 8: return {{chain({a, b, a}), 2}};
        default: throw InputError("the colour representation {} is not supported.", representation);
    }
}

}  // namespace

Label ColourFlow::before(Label label) const {
    const auto* found = std::ranges::find(next, label);
    return found == next.end() ? none : static_cast<Label>(found - next.begin());
}

ColourFlow ColourFlow::reversed() const {
    ColourFlow flow;
    flow.suppression = suppression;
    for (Label label = 0; label < hemera::label_count; ++label) {
        if (after(label) != none) flow.link(after(label), label);
    }
    return flow;
}

ColourFlow ColourFlow::with_swapped(Label a, Label b) const {
    ColourFlow flow = *this;
    flow.link(a, after(b));
    flow.link(b, after(a));
    for (Label& target : flow.next) target = target == a ? b : (target == b ? a : target);
    return flow;
}

ColourTensor with_swapped(const ColourTensor& tensor, Label a, Label b) {
    ColourTensor result;
    for (const auto& [flow, coefficient] : tensor) result.emplace(flow.with_swapped(a, b), coefficient);
    return result;
}

ColourTensor external_colour(std::size_t leg, int representation) {
    return identity(ColourFlow::of_leg(leg), ColourFlow::open, representation);
}

std::pair<ColourTensor, std::complex<double>> vertex_colour(const std::string& structure,
                                                            const std::vector<int>& representations) {
    const StructureTerm term = expand_structure(structure).at(0);
    ColourTensor tensor{{ColourFlow(), 1}};
    std::complex<double> phase = term.coefficient;
    std::map<int, std::vector<Label>> summed;
    Label spare = ColourFlow::of_slot(representations.size());
    for (const IndexedSymbol& symbol : term.factors) {
        std::vector<Label> at;
        at.reserve(symbol.indices.size());
        for (const int index : symbol.indices) {
            at.push_back(index > 0 ? ColourFlow::of_slot(index - 1) : summed[index].emplace_back(spare++));
        }
        if (spare > label_count) throw InputError("the colour structure {} has too many indices.", structure);
        ColourTensor factor;
        if (symbol.name == "Identity") {
            factor = identity(at[0], at[1], representations.at(symbol.indices[0] - 1));
        } else if (symbol.name == "T") {
            std::rotate(at.begin(), at.end() - 2, at.end() - 1);  // T(a, ..., i, j) is the string i, a, ..., j
            factor = {{chain(at), 1}};
        } else if (symbol.name == "f") {
            factor = {{chain({at[0], at[1], at[2], at[0]}), 2}, {chain({at[0], at[2], at[1], at[0]}), -2}};
            phase *= std::complex<double>(0, -1);
        } else {
            throw InputError("the colour structure {} is not supported.", symbol.name);
        }
        ColourTensor product;
        for (const auto& [left, x] : tensor) {
            for (const auto& [right, y] : factor) add(product, merged(left, right), x * y);
        }
        tensor = std::move(product);
    }
    for (const auto& [index, pair] : summed) {
        ColourTensor sum;
        for (const auto& [flow, x] : tensor) add_summed(sum, flow, x, pair.at(0), pair.at(1), SuppressedFlows::merged);
        tensor = std::move(sum);
    }
    return {tensor, phase};
}

ColourTensor contract(const ColourTensor& tensor, Label label, const ColourTensor& current,
                      SuppressedFlows suppressed) {
    ColourTensor result;
    for (const auto& [left, x] : tensor) {
        for (const auto& [right, y] : current)
            add_summed(result, merged(left, right), x * y, ColourFlow::open, label, suppressed);
    }
    return result;
}

double overlap(const ColourFlow& a, const ColourFlow& b) {
    // Each gluon is a U(3) gluon less 1/N of a U(1) one, which drops out of both flows. Then closed loops are counted.
    std::vector<Label> gluons;
    for (Label label = 0; label < label_count; ++label) {
        if (a.after(label) != ColourFlow::none && a.before(label) != ColourFlow::none) gluons.push_back(label);
    }
    double total = 0;
    for (unsigned dropped = 0; dropped < 1U << gluons.size(); ++dropped) {
        ColourFlow forward = a;
        ColourFlow backward = b.reversed();
        double term = std::pow(-1 / colours, std::popcount(dropped));
        for (std::size_t i = 0; i < gluons.size(); ++i) {
            if ((dropped >> i & 1U) == 0) continue;
            term *= splice(forward, gluons[i], gluons[i]) * splice(backward, gluons[i], gluons[i]);
        }
        for (Label start = 0; start < label_count; ++start) {
            if (forward.after(start) != ColourFlow::none) term *= colours;
            for (Label at = start; forward.after(at) != ColourFlow::none;) {
                const Label to = backward.after(forward.after(at));
                forward.link(at, ColourFlow::none);
                at = to;
            }
        }
        total += term;
    }
    return std::ldexp(total, -static_cast<int>(gluons.size()));
}

}  // namespace hemera
