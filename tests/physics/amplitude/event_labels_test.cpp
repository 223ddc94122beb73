// Tests the helicities and colour flows that kernels draw, against selection rules and the weights of all of them.
#include "physics/amplitude/event_labels.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "core/support/item_random.hpp"
#include "helpers.hpp"
#include "jobs/evaluate/test_points.hpp"
#include "physics/amplitude/amplitude_parts.hpp"

namespace hemera::testing {
namespace {

using Labels = std::vector<LegLabel>;

/// One phase-space point of a process.
struct LabelledPoint {
    explicit LabelledPoint(const std::string& process) : subprocess(expand(process)[0]) {}

    /// Makes a batch that has the point at every place.
    Batch copies(std::size_t columns, std::size_t size, Column alpha_s, ColumnRange momenta) const {
        const AmplitudeColumns from = AmplitudeColumns::alone(subprocess.legs().size());
        Batch batch(columns, size);
        std::fill_n(batch[alpha_s], size, point[from.alpha_s][0]);
        for (std::size_t i = 0; i < momenta.size(); ++i)
            std::fill_n(batch[momenta[i]], size, point[from.momenta[i]][0]);
        return batch;
    }

    /// Counts how often each set of labels is drawn.
    std::map<Labels, double> draws(std::size_t count) const {
        EventLabels labels(standard_model(), subprocess, {.has_beams_along_z = true});
        const EventLabels::Columns& columns = labels.layout();
        Batch batch = copies(columns.size(), count, columns.alpha_s, columns.momenta);
        ItemRandom random(1, ItemRandom::Purpose::labelling, 0);
        for (std::size_t i = 0; i < columns.random.size(); ++i)
            std::generate_n(batch[columns.random[i]], count, std::ref(random));
        device->load_one(labels.take_kernel())->run(batch, {});
        std::map<Labels, double> counts;
        Labels drawn(subprocess.legs().size());
        for (std::size_t i = 0; i < count; ++i) {
            labels.decode(std::array{batch[columns.helicities][i], batch[columns.flow][i]}, drawn);
            ++counts[drawn];
        }
        return counts;
    }

    /// The probability of each set of labels, from the amplitudes of all helicities. This uses no symmetry.
    std::map<Labels, double> probabilities() const {
        AmplitudeParts parts(standard_model(), subprocess, {.has_beams_along_z = true});
        Batch batch = copies(parts.columns(), 1, parts.inputs().alpha_s, parts.inputs().momenta);
        device->load_one(parts.take_kernel())->run(batch, {});
        const std::vector<std::vector<int>> states = parts.helicity_states();
        const std::vector<double> of_states = shares(parts.helicity_weights(batch, 0));
        std::map<Labels, double> all;
        for (const HelicityIndex state : HelicityIndex::below(states.size())) {
            if (of_states[state] == 0) continue;
            const std::vector<double> of_flows = shares(parts.flow_weights(batch, 0, state));
            for (std::size_t flow = 0; flow < of_flows.size(); ++flow) {
                Labels labels = parts.colour_flows()[flow].labels;
                for (std::size_t leg = 0; leg < labels.size(); ++leg) labels[leg].helicity = states[state][leg];
                all[labels] = of_states[state] * of_flows[flow];
            }
        }
        return all;
    }

    static std::vector<double> shares(std::vector<double> weights) {
        const double total = std::reduce(weights.begin(), weights.end());
        for (double& weight : weights) weight /= total;
        return weights;
    }

    Subprocess subprocess;
    std::unique_ptr<Device> device = make_cpu_device();
    Batch point = test_points(standard_model(), subprocess, 1, 1, *device);
};

TEST(EventLabels, FollowTheWeightsOfAllHelicitiesAndFlows) {
    constexpr std::size_t count = 20000;
    // The first three have the symmetry that flips all helicities.
    for (const char* process :
         {"g g > t t~ g", "g g > g g g", "u u > u u g", "u u~ > e+ e- g g", "u d~ > w+ z g", "w+ w- > z z",
          "g{R} g > t t~ a", "u u~ > z{T} w+{0} w-", "t > b u d~ g", "g g > t t~, t > b w+", "h h > h h"}) {
        const LabelledPoint point(process);
        std::map<Labels, double> expected = point.probabilities();
        std::map<Labels, double> drawn = point.draws(count);
        for (const auto& [labels, number] : drawn) EXPECT_GT(expected[labels], 1e-9) << process;
        // Pearson's test, with the rare labels pooled in one bin.
        double chi_squared = 0;
        double bins = 1;
        double rare_expected = 0;
        double rare_drawn = 0;
        for (const auto& [labels, probability] : expected) {
            const double mean = probability * count;
            if (mean < 10) {
                rare_expected += mean;
                rare_drawn += drawn[labels];
            } else {
                chi_squared += std::pow(drawn[labels] - mean, 2) / mean;
                ++bins;
            }
        }
        chi_squared += std::pow(rare_drawn - rare_expected, 2) / (rare_expected + 1);
        EXPECT_LT(chi_squared, bins + 4 * std::sqrt(2 * bins)) << process;
    }
}

TEST(EventLabels, FollowTheHelicitySelectionRules) {
    for (const auto& [legs, count] : LabelledPoint("u d~ > e+ ve").draws(200)) {
        EXPECT_EQ(std::tuple(legs[0].helicity, legs[1].helicity, legs[2].helicity, legs[3].helicity),
                  std::tuple(-1, 1, 1, -1));
    }
    for (const auto& [legs, count] : LabelledPoint("g g > g g").draws(200))
        EXPECT_EQ(legs[0].helicity + legs[1].helicity, legs[2].helicity + legs[3].helicity);
    // A top's W is never right-handed, up to the b mass.
    for (const auto& [legs, count] : LabelledPoint("t > b w+").draws(200)) EXPECT_NE(legs[2].helicity, 1);
}

TEST(EventLabels, TakeOnlyLeadingColourFlows) {
    const std::map<Labels, double> drawn = LabelledPoint("u u~ > t t~").draws(200);
    ASSERT_FALSE(drawn.empty());
    for (const auto& [legs, count] : drawn) {
        EXPECT_EQ(legs[0].colour, legs[2].colour);
        EXPECT_EQ(legs[1].anticolour, legs[3].anticolour);
        EXPECT_EQ(legs[0].anticolour, 0);
    }
}

TEST(AmplitudeParts, ListAConstantAmplitudeOnce) {
    // A kernel without arithmetic is traced twice.
    EXPECT_EQ(AmplitudeParts(standard_model(), expand("h h > h")[0], {}).helicity_states().size(), 1);
}

}  // namespace
}  // namespace hemera::testing
