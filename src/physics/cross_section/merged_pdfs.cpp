#include "physics/cross_section/merged_pdfs.hpp"

namespace hemera {

namespace {

/// For each initial state and orientation of the beams, the table has the place of its first subprocess and their
/// number. Each subprocess then has the PDG codes of its objects.
jit::Table flavour_table(const CrossSection& integrand, const std::vector<LegSet>& objects) {
    std::vector<double> table(4 * integrand.initial_states());
    for (std::size_t row = 0; row < 2 * integrand.initial_states(); ++row) {
        const std::vector<const Subprocess*> members = integrand.members_with(row / 2, row % 2 == 1);
        table[2 * row] = members.empty() ? 0 : static_cast<double>(table.size());
        table[2 * row + 1] = static_cast<double>(members.size());
        for (const Subprocess* member : members) {
            const std::vector<int> legs = member->legs();
            for (const LegSet object : objects) table.push_back(legs[object.first()]);
        }
    }
    return std::make_shared<const std::vector<double>>(std::move(table));
}

}  // namespace

Real trace_pdf_ratios(const Collider& collider, const CrossSection& integrand, Real initial_state,
                      std::array<Real, 2> fractions) {
    constexpr double gluon = 21;
    constexpr double least_density = 1e-10;
    const CrossSection::Columns& columns = integrand.layout();
    const MergedScales merged = columns.scales.merged.read();
    if (merged.pdf_steps.empty()) return 1;
    const std::vector<LegSet> objects = objects_of(integrand.final_state());
    const jit::Table flavours = flavour_table(integrand, objects);
    const Real is_swapped = select(columns.orientation.read() < 0, 1, 0);
    const Real row = 4 * initial_state + 2 * is_swapped;
    const Real member = floor(merged.member_unit[0] * look_up(flavours, row, 1));
    const Real first_flavour = look_up(flavours, row) + member * static_cast<double>(objects.size());

    Real product = 1;
    for (const PdfStep& step : merged.pdf_steps) {
        const Mask is_first = equal(step.side, 0);
        const Real cap =
            select(is_first, columns.scales.factorisation[0].read(), columns.scales.factorisation[1].read());
        const Real earlier = min(step.earlier_scale, cap);
        const Real later = min(step.later_scale, cap);
        Real sign = select(step.flavour < 0, -1, 1);
        if (collider.beams[0] < 0) sign *= select(equal(step.side, is_swapped), -1, 1);
        if (collider.beams[1] < 0) sign *= select(equal(step.side, is_swapped), 1, -1);
        const Real quark = sign * look_up(flavours, first_flavour + max(abs(step.flavour) - 1, 0));
        const Real flavour = select(equal(step.flavour, 0), gluon, quark);
        const Real x = step.fraction * select(is_first, fractions[0], fractions[1]);
        const auto density = [&](Real scale) {
            return Pdf::At(collider.pdf.value(), x, square(scale)).of_traced(flavour);
        };
        const Real below = density(earlier);
        product *= select(later > earlier, select(below > least_density * x, density(later) / below, 0), 1);
    }
    return product;
}

}  // namespace hemera
