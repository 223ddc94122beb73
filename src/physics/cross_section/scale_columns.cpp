#include "physics/cross_section/scale_columns.hpp"

#include "physics/collider/scale_choice.hpp"

namespace hemera {

namespace {

MergedScales shape_of_merged(const Setup& setup, const FinalState& state) {
    if (!is_mlm(setup.card)) return {};
    const std::size_t objects = objects_of(state).size();
    MergedScales shape{Reals(objects - 3), Reals(objects - 2), {}, {}, {}};
    if (!setup.card.merging.value().pdfwgt || !setup.collider.pdf || objects == 3) return shape;
    shape.first_emissions.resize(2);
    shape.pdf_steps.resize(objects - 2);
    shape.member_unit.resize(1);
    return shape;
}

}  // namespace

ScaleColumns::ScaleColumns(Layout& layout, const Setup& setup, const FinalState& state)
    : factorisation(layout.range(setup.card.merging || !has_single_scale(setup.collider) ? 2 : 0)),
      clustering_weight(layout.range(setup.card.merging ? 1 : 0)),
      merged_shape(shape_of_merged(setup, state)),
      merged(layout.columns(merged_shape)) {}

}  // namespace hemera
