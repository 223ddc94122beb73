#include "physics/cross_section/jet_cross_section.hpp"

#include <algorithm>
#include <utility>

#include "physics/cross_section/clustering_kernels.hpp"
#include "physics/jets/amplitude_features.hpp"

namespace hemera {

namespace {

/// A cheaper matrix element than this, in operations, gains less from a roulette than the estimate costs.
constexpr std::size_t least_operations_for_estimate = 15'000;

}  // namespace

JetCrossSection::JetCrossSection(const Setup& setup, const AmplitudeClass& members, JetClass jet_class, Device& host)
    : CrossSection(setup, members),
      class_(std::move(jet_class)),
      host_(host),
      sampler_(sampling().sampler().channels(), sampling().sampler().dimensions()),
      learned_(sampling().sampler_for(cuts(), is_mirrored())) {}

std::vector<jit::Kernel> JetCrossSection::trace_kernels(Precision precision) {
    const ColumnRange lesson = sampling().flow().lesson.all();
    const Layout in_use(lesson.first().index() + lesson.size());
    MatrixElement::Kernels amplitude = trace_amplitude(precision, in_use);
    ClusteringKernels clustering = trace_clustering(setup(), *this, in_use, sampling().clusterings());
    columns_with_scratch_ = std::max(amplitude.columns, clustering.columns);

    std::vector<jit::Kernel> kernels = std::move(clustering.kernels);
    place_of_luminosity_ = 1 + kernels.size();
    kernels.push_back(jit::trace([&] { sampling().scratch().luminosity.write(trace_luminosity()); }));
    if (amplitude.operations >= least_operations_for_estimate && !class_.is_interference) {
        kernels.push_back(jit::trace([&] { trace_roulette(); }));
        features_ = jit::trace([&] {
            const Reals values = features();
            Layout(sampling().flow().replay_columns).columns(values).write(values);
        });
    }
    jit::Kernel weight = jit::trace([&] { trace_weight(); });
    weight.condition = layout().passes;
    std::size_t outside = sampling().operations() + weight.operations;
    for (jit::Kernel& kernel : kernels) {
        kernel.condition = layout().passes;
        outside += kernel.operations;
    }
    operations_ = outside + amplitude.operations;
    learned_.trial_cost = relative_cost_outside_amplitude * static_cast<double>(outside);
    learned_.exact_cost = static_cast<double>(amplitude.operations);
    learned_.state = learned_.initial_state();

    std::ranges::move(amplitude.kernels, std::back_inserter(kernels));
    kernels.push_back(std::move(weight));
    return kernels;
}

void JetCrossSection::set_programs(Programs programs) {
    programs_ = std::move(programs);
    programs_.insert(programs_.begin(), sampling().collision());
    if (features_) learned_.estimate.value().features = host_.load_one(*std::exchange(features_, std::nullopt));
}

Reals JetCrossSection::features() const {
    return amplitude_features(cuts(), sampling().topology(), class_.denominators, layout().momenta.read());
}

void JetCrossSection::trace_roulette() {
    const JetSampling::Scratch& scratch = sampling().scratch();
    const SweepTable table{sample_columns.table_start.read()};
    const std::size_t first_entry = sampling().flow().shape.entries;
    std::size_t entry = first_entry + LearnedSampler::first_coefficient;
    Real logarithm = table[entry++];
    const Reals values = features();
    for (const Real& feature : values) logarithm += table[entry++] * feature;
    learned_.estimate = WeightEstimate{.slopes = values.size(), .features = nullptr};

    const Real estimate = exp(logarithm) * pow(layout().alpha_s.read(), class_.strong_power);
    const Real bias = setup().card.bias ? layout().passes.read() : 1;
    const Real size = estimate * abs(scratch.luminosity.read()) * scratch.volume.read() * bias;
    const Real probability = clamp(size * table[first_entry + LearnedSampler::inverse_threshold],
                                   table[first_entry + LearnedSampler::least_probability], 1);
    layout().passes.write(select(scratch.roulette_unit.read() < probability, bias / probability, 0));
    scratch.estimate.write(estimate);
    scratch.estimated_size.write(size);
}

void JetCrossSection::trace_weight() const {
    const JetSampling::Scratch& scratch = sampling().scratch();
    const Real weight = layout().me2.read() * scratch.luminosity.read() * scratch.volume.read();
    sample_columns.weight.write(weight * layout().passes.read());
    if (learned_.estimate) return scratch.ratio.write(abs(layout().me2.read()) / scratch.estimate.read());
    scratch.estimated_size.write(abs(weight) * layout().passes.read());
    scratch.ratio.write(1);
}

}  // namespace hemera
