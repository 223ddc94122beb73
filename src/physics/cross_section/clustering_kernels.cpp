#include "physics/cross_section/clustering_kernels.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "physics/clustering/merger_table.hpp"
#include "physics/collider/luminosity.hpp"
#include "physics/collider/scale_choice.hpp"
#include "physics/setup/stored_steps.hpp"

namespace hemera {

namespace {

CubicDiagrams cubic_diagrams_of(const Setup& setup, const CrossSection& integrand) {
    const int jets = setup.cut_settings().heaviest_jet_flavour(setup.model);
    return {Skeleton(setup.model, integrand.members()[0], DiagramSplit::at_first_leg),
            integrand.final_state(),
            {.jets = jets, .partons = setup.card.merging.value_or(MergingChoice()).asrwgtflavor}};
}

class ClusteringTracer {
  public:
    ClusteringTracer(const Setup& setup, const CrossSection& integrand, Layout in_use)
        : setup_(setup),
          collider_(setup.collider),
          columns_(integrand.layout()),
          diagrams_(cubic_diagrams_of(setup, integrand)),
          guide_(in_use.columns(Guide::shape(diagrams_.size()))),
          columns_with_scratch_(in_use.size()) {}

    ClusteringKernels trace(SharedClusterings& shared) const {
        ClusteringKernels traced{.kernels = {}, .columns = columns_with_scratch_};
        const GuideSettings settings{setup_.cut_settings().bwcutoff, xqcut_of(setup_.card)};
        const jit::Table mergers = merger_table(diagrams_);
        traced.kernels.push_back(jit::trace(
            [&] { guide_.write(draw_guide(diagrams_, objects().momenta, columns_.flavour_unit.read(), settings)); }));
        std::vector<LineKind> kinds(diagrams_.size());
        for (std::size_t object = 0; object < kinds.size(); ++object) kinds[object] = diagrams_.lines[object].kind;
        traced.kernels.push_back(shared.kernel_for(kinds, mergers, [&] {
            return jit::trace([&] { write_scales(ClusteredEvent(objects(), guide_.read(), mergers)); });
        }));
        for (jit::Kernel& kernel : traced.kernels) {
            kernel.condition = columns_.passes;
            traced.operations += kernel.operations;
        }
        return traced;
    }

  private:
    ClusterObjects objects() const {
        const Momenta legs = columns_.momenta.read();
        ClusterObjects all{.momenta = {}, .kinds = {}, .has_hadron_beams = collider_.radiates()};
        for (std::size_t object = 0; object < diagrams_.size(); ++object) {
            Momentum& sum = all.momenta.emplace_back();
            for (const LegIndex leg : diagrams_.objects[object]) sum += legs[leg];
            all.kinds.push_back({static_cast<double>(diagrams_.lines[object].kind)});
        }
        return all;
    }

    void write_scales(const ClusteredEvent& event) const {
        Real renormalisation = columns_.scale.read();
        Real alpha_s = columns_.alpha_s.read();
        if (const std::optional<double> factor = clustering_factor(collider_.scale)) {
            renormalisation = parameter(*factor) * event.renormalisation_scale();
            alpha_s = alpha_s_at(collider_, setup_.model, square(renormalisation));
            columns_.scale.write(renormalisation);
            columns_.alpha_s.write(alpha_s);
        }
        const MergedScales merged = merged_scales(event);
        Mask passes = write_factorisation_scales(event, merged);
        if (const double xqcut = xqcut_of(setup_.card); xqcut > 0)
            passes = passes && event.softest_jet() >= parameter(xqcut);
        columns_.passes.write(select(passes, columns_.passes.read(), 0));
        columns_.scales.merged.write(merged);
        if (columns_.scales.clustering_weight.empty()) return;
        Real weight = guide_.read().weight;
        for (const Real& scale : merged.emissions) {
            const Real own = alpha_s_at(collider_, setup_.model, square(select(scale > 0, scale, renormalisation)));
            weight *= select(scale > 0, own / alpha_s, 1);
        }
        columns_.scales.clustering_weight[0].write(weight);
    }

    /// As in MadEvent, a point fails if the clustering would take a PDF below `least_clustered_scale`.
    Mask write_factorisation_scales(const ClusteredEvent& event, const MergedScales& merged) const {
        const bool follows_emissions = is_mlm(setup_.card) && setup_.card.merging.value().pdfwgt;
        const Mask is_swapped = columns_.orientation.read() < 0;
        const std::array clustered = event.factorisation_scales();
        const std::array factors{clustering_factor(collider_.factorisation_scales[0]),
                                 clustering_factor(collider_.factorisation_scales[1])};
        Mask passes(true);
        for (std::size_t side = 0; side < 2 && (factors[0] || factors[1]); ++side) {
            if (!collider_.sides[side].radiates()) continue;
            const Real factor =
                select(is_swapped, parameter(factors[1 - side].value_or(0)), parameter(factors[side].value_or(0)));
            const Real own =
                factor * (follows_emissions ? min(clustered[side], event.only_vertex(side)) : clustered[side]);
            const Real lowest = merged.first_emissions.empty() ? own : min(own, merged.first_emissions[side]);
            passes = passes && (equal(factor, 0) || lowest >= least_clustered_scale);
            const Column column = columns_.scales.factorisation[side];
            column.write(select(factor > 0, own, column.read()));
        }
        return passes;
    }

    MergedScales merged_scales(const ClusteredEvent& event) const {
        if (!is_mlm(setup_.card)) return {};
        MergedScales merged{event.emission_scales(), event.shower_scales(), {}, {}, {}};
        for (Real& scale : merged.emissions) scale *= parameter(setup_.card.merging.value().alpsfact);
        if (columns_.scales.merged_shape.pdf_steps.empty()) return merged;
        merged.first_emissions = {event.first_emission(0), event.first_emission(1)};
        merged.pdf_steps = event.pdf_steps();
        merged.member_unit = {scrambled_units(columns_.flavour_unit.read(), 0)[0]};
        return merged;
    }

    const Setup& setup_;
    const Collider& collider_;
    const CrossSection::Columns& columns_;
    CubicDiagrams diagrams_;
    Columns<Guide> guide_;
    std::size_t columns_with_scratch_;
};

}  // namespace

jit::Kernel SharedClusterings::kernel_for(const std::vector<LineKind>& kinds, const jit::Table& mergers,
                                          const std::function<jit::Kernel()>& trace) {
    std::unique_lock lock(mutex_);
    Entry& entry = entries_[kinds];
    lock.unlock();
    std::call_once(entry.is_traced, [&] {
        entry.kernel = trace();
        entry.mergers = mergers;
    });
    jit::Kernel kernel = entry.kernel;
    std::ranges::replace(kernel.tables, entry.mergers, mergers);
    return kernel;
}

ClusteringKernels trace_clustering(const Setup& setup, const CrossSection& integrand, const Layout& in_use,
                                   SharedClusterings& shared) {
    if (!needs_clustering(setup.card, setup.collider)) return {};
    const Subprocess& subprocess = integrand.members()[0];
    const std::string step =
        fmt::format("clustering of {} in process {}", subprocess.name(setup.model), subprocess.process);
    auto [kernels, columns, operations] = recall_kernels(setup.card, step, [&] {
        ClusteringKernels traced = ClusteringTracer(setup, integrand, in_use).trace(shared);
        return MatrixElement::Kernels{std::move(traced.kernels), traced.columns, traced.operations};
    });
    return {std::move(kernels), columns, operations};
}

}  // namespace hemera
