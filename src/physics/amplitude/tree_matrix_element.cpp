#include "physics/amplitude/tree_matrix_element.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "core/support/interrupt.hpp"
#include "physics/amplitude/spin_symmetry.hpp"
#include "physics/amplitude/stability.hpp"

namespace hemera {

namespace {

/// The value of AmplitudeOptions::state_unit in single precision. It is near the momenta that are typically
/// transferred, so the sum of squares stays far inside the range of a float.
Real state_unit(const Momenta& momenta) {
    return momenta[0].e / 8;
}

/// A small amplitude becomes straight-line code, which spills least with small tiles. A large one runs from a schedule.
/// Large tiles then mean fewer calls and loads, as long as the tiles of all colours fit into a cache. Many
/// fermions make many patterns of zeros, and each pattern needs routines of its own.
double states_per_tile(const RecursionPlan& plan) {
    constexpr double most_products_of_small_amplitude = 2500;
    constexpr double fewest_products_with_largest_tiles = 4000;
    constexpr std::size_t most_colours_with_largest_tiles = 100;
    constexpr std::size_t most_fermions_with_largest_tiles = 4;

    std::map<LegSet, double> products_by_legs;
    for (const RecursionPlan::Product& product : plan.products) ++products_by_legs[plan.legs_of(product)];
    double products = 0;
    for (const auto& [legs, count] : products_by_legs) products += count * non_zero_states(plan.skeleton, legs);
    if (products <= most_products_of_small_amplitude) return 4;
    const bool suits_largest_tiles = products >= fewest_products_with_largest_tiles &&
                                     plan.basis.size() <= most_colours_with_largest_tiles &&
                                     plan.fermions().size() <= most_fermions_with_largest_tiles;
    return suits_largest_tiles ? 16 : 8;
}

/// The columns through which mixed precision passes an inverse denominator. Without a width, that is real.
class DenominatorColumns {
  public:
    DenominatorColumns(const Denominator& denominator, Layout& layout) : real_(layout.column()) {
        if (denominator.width != 0) imaginary_ = layout.column();
    }

    Complex read() const { return {real_.read(), imaginary_ ? imaginary_->read() : 0}; }
    void write(const Complex& inverse) const {
        real_.write(inverse.re);
        if (imaginary_) imaginary_->write(inverse.im);
    }

  private:
    Column real_;
    std::optional<Column> imaginary_;
};

}  // namespace

TreeMatrixElement::TreeMatrixElement(const Model& model, const Subprocess& subprocess, const AmplitudeOptions& options)
    : options_(options),
      averaging_(1 / subprocess.symmetry_factor()),
      plan_(reduced_skeleton(model, subprocess), SuppressedFlows::merged),
      tiling_(plan_.skeleton, states_per_tile(plan_)),
      colour_sum_(plan_) {}

Skeleton TreeMatrixElement::reduced_skeleton(const Model& model, const Subprocess& subprocess) {
    Skeleton skeleton(model, subprocess);
    for (const LegIndex leg : LegIndex::below(skeleton.incoming))
        averaging_ /=
            static_cast<double>(skeleton.helicities(leg).size()) * std::abs(skeleton.leg_particle(leg).colour);
    averaging_ *= fix_mirrored_helicity(skeleton, options_.widths);
    return skeleton;
}

Real TreeMatrixElement::sum_of_squares(BerendsGieleRecursion& recursion) const {
    ColourSum::Tracer colour_sum(colour_sum_);
    Real total = 0;
    for (const SpinState outer : tiling_.states_of(tiling_.outer_legs())) {
        throw_if_interrupted();
        total = colour_sum.add_square(total, recursion.amplitudes(outer));
    }
    return total;
}

Real TreeMatrixElement::sum_of_interferences(BerendsGieleRecursion& recursion) const {
    // Groups of diagrams that interfere with the same partners are summed first, which leaves few products.
    using Groups = std::set<std::size_t>;
    std::map<std::size_t, Groups> partners;
    for (const auto& [left, right] : plan_.skeleton.interferences) partners[left].insert(right);
    std::map<Groups, Groups> products;
    for (const auto& [left, right] : partners) products[right].insert(left);

    ColourSum::Tracer colour_sum(colour_sum_);
    Real total = 0;
    for (const auto& [right, left] : products) {
        // Re(a b*) equals Re(b a*), so of two such products only one is computed.
        const bool has_mirror_image = left != right && products.contains(left) && products[left] == right;
        if (has_mirror_image && left < right) continue;
        Real sum = 0;
        for (const SpinState outer : tiling_.states_of(tiling_.outer_legs())) {
            throw_if_interrupted();
            const std::vector<Tile> of_left = recursion.amplitudes(outer, left);
            sum = colour_sum.add_interference(sum, of_left, recursion.amplitudes(outer, right));
        }
        total += (has_mirror_image ? 2 : 1) * sum;
    }
    return total;
}

Real TreeMatrixElement::normalisation(const BerendsGieleRecursion& recursion) const {
    return square(recursion.common_factor()) * parameter(averaging_);
}

jit::Kernel TreeMatrixElement::kernel(const AmplitudeColumns& columns, std::size_t inline_limit) const {
    HEMERA_EXPECT(columns.momenta.size() == 4 * plan_.skeleton.legs.size());
    const auto body = [&] {
        if (plan_.amplitudes.empty()) return columns.result.write(0);  // Colour forbids every diagram.
        BerendsGieleRecursion recursion(plan_, tiling_, options_, columns.momenta.read(), columns.alpha_s.read());
        const Real sum =
            plan_.skeleton.interferences.empty() ? sum_of_squares(recursion) : sum_of_interferences(recursion);
        columns.result.write(sum * normalisation(recursion));
    };
    jit::Kernel traced = jit::trace(body, inline_limit);
    traced.condition = columns.wanted;
    return traced;
}

MatrixElement::Kernels TreeMatrixElement::kernels(const AmplitudeColumns& columns, Precision precision,
                                                  std::size_t inline_limit) const {
    const bool tries_single =
        precision != Precision::full && !plan_.amplitudes.empty() && plan_.skeleton.interferences.empty();
    Layout scratch = columns.in_use;
    std::vector<jit::Kernel> all;
    if (tries_single) all = single_precision_kernels(columns, scratch, precision, inline_limit);
    jit::Kernel& exact = all.emplace_back(kernel(columns, inline_limit));
    if (tries_single) exact.condition = columns.redone;
    const std::size_t operations = exact.operations;
    return {.kernels = std::move(all), .columns = scratch.size(), .operations = operations};
}

std::vector<jit::Kernel> TreeMatrixElement::single_precision_kernels(const AmplitudeColumns& columns, Layout& scratch,
                                                                     Precision precision,
                                                                     std::size_t inline_limit) const {
    const Skeleton& skeleton = plan_.skeleton;
    std::vector<jit::Kernel> all;
    const auto add_kernel = [&](const std::function<void(const Momenta&)>& body) -> jit::Kernel& {
        jit::Kernel& added = all.emplace_back(jit::trace([&] { body(columns.momenta.read()); }, inline_limit));
        added.condition = columns.wanted;
        return added;
    };
    const Column scaled_sum = scratch.column();
    AmplitudeOptions options = options_;

    // In mixed precision, a first kernel computes the denominators in double precision.
    std::map<Denominator, DenominatorColumns> inverses;
    if (precision == Precision::mixed) {
        for (const Denominator& denominator : denominators_of(skeleton, options.widths))
            inverses.try_emplace(denominator, denominator, scratch);
        add_kernel([&](const Momenta& momenta) {
            LineKinematics kinematics(momenta, skeleton.incoming);
            for (const auto& [denominator, inverse] : inverses) inverse.write(kinematics.inverse_of(denominator));
        });
        options.inverse_denominator = [&](const Denominator& denominator) { return inverses.at(denominator).read(); };
    }

    // The recursion runs in single precision, and reports an unstable point by a sum of zero.
    add_kernel([&](const Momenta& momenta) {
        options.state_unit = state_unit(momenta);
        BerendsGieleRecursion recursion(plan_, tiling_, options, momenta, columns.alpha_s.read());
        const Real sum = sum_of_squares(recursion);
        scaled_sum.write(select(is_unstable(skeleton, momenta, recursion.inverse_denominators(), precision), 0, sum));
    }).is_single_precision = true;

    // The couplings and the unit are restored in double precision, since |M|^2 itself may not fit into a float.
    add_kernel([&](const Momenta& momenta) {
        constexpr double smallest_sum = 1e-25;
        constexpr double greatest_sum = 1e35;

        const Real sum = scaled_sum.read();
        const BerendsGieleRecursion recursion(plan_, tiling_, options_, momenta, columns.alpha_s.read());
        const double scaled_legs = std::max(0.0, static_cast<double>(skeleton.legs.size()) - 4);
        columns.result.write(sum * normalisation(recursion) * pow(state_unit(momenta), -2 * scaled_legs));
        columns.redone.write(select(sum > smallest_sum && sum < greatest_sum, 0, 1));
    });
    return all;
}

}  // namespace hemera
