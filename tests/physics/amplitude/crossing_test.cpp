// Tests that a prototype's kernel gives the amplitudes of its crossings, helicity by helicity and flow by flow.
#include "physics/amplitude/crossing.hpp"

#include <map>
#include <numeric>
#include <set>

#include "helpers.hpp"
#include "jobs/evaluate/test_points.hpp"
#include "physics/amplitude/amplitude_parts.hpp"

namespace hemera::testing {
namespace {

/// The classes of a process, and their crossings.
struct CrossedClasses {
    CrossedClasses(const std::string& process, Widths choice)
        : classes(group_by_amplitude(expand(process, {{"x", "g u t u~ t~"}, {"v", "z a w+ w-"}}), standard_model())),
          widths{choice, 15} {
        std::vector<const AmplitudeClass*> pointers;
        pointers.reserve(classes.size());
        for (const AmplitudeClass& members : classes) pointers.push_back(&members);
        crossings = find_crossings(pointers, standard_model(), widths);
    }

    std::size_t prototypes() const {
        std::set<std::size_t> found;
        for (const Crossing& crossing : crossings) found.insert(crossing.prototype);
        return found.size();
    }

    std::vector<AmplitudeClass> classes;
    WidthRules widths;
    std::vector<Crossing> crossings;
};

/// Numbers the colour lines in the order in which the legs meet them.
std::vector<LegLabel> renumbered(std::vector<LegLabel> labels) {
    std::map<int, int> numbers{{0, 0}};
    for (LegLabel& label : labels) {
        for (int* line : {&label.colour, &label.anticolour})
            *line = numbers.try_emplace(*line, numbers.size()).first->second;
    }
    return labels;
}

/// The share of each helicity configuration with each colour flow, at one point of a class that has this crossing.
std::map<std::vector<LegLabel>, double> shares_at(const Batch& point, const Subprocess& prototype,
                                                  const std::vector<Crossing::Leg>& legs,
                                                  const AmplitudeOptions& options, Device& device) {
    AmplitudeParts parts(standard_model(), prototype, options);
    const AmplitudeColumns& inputs = parts.inputs();
    Batch batch(parts.columns(), 1);
    batch[inputs.alpha_s][0] = point[inputs.alpha_s][0];
    for (std::size_t i = 0; i < legs.size(); ++i) {
        const FourVector<double> momentum = momentum_in(point, inputs.momenta, legs[i].own, 0);
        set_momentum_in(batch, inputs.momenta, i, 0, legs[i].is_crossed ? -momentum : momentum);
    }
    device.load_one(parts.take_kernel())->run(batch, {});

    const std::vector<std::vector<int>> states = parts.helicity_states();
    const std::vector<double> of_states = parts.helicity_weights(batch, 0);
    const double total = std::reduce(of_states.begin(), of_states.end());
    std::map<std::vector<LegLabel>, double> shares;
    for (const HelicityIndex state : HelicityIndex::below(states.size())) {
        const std::vector<double> of_flows = parts.flow_weights(batch, 0, state);
        const double of_all_flows = std::reduce(of_flows.begin(), of_flows.end());
        for (std::size_t flow = 0; flow < of_flows.size() && of_all_flows > 0; ++flow) {
            std::vector<LegLabel> labels(legs.size());
            for (std::size_t i = 0; i < legs.size(); ++i) {
                LegLabel label = parts.colour_flows()[flow].labels[i];
                label.helicity = states[state][i];
                labels[legs[i].own] = legs[i].is_crossed ? label.crossed() : label;
            }
            shares[renumbered(labels)] = of_states[state] / total * of_flows[flow] / of_all_flows;
        }
    }
    return shares;
}

TEST(Crossing, GivesEachClassItsOwnHelicitiesAndFlows) {
    const auto device = make_cpu_device();
    for (const auto& [process, widths] : std::map<std::string, Widths>{{"p p > e+ e- j j", Widths::madevent},
                                                                       {"x x > x x g", Widths::all},
                                                                       {"v x > v x", Widths::stable},
                                                                       {"p p > t t~ j, t > b w+", Widths::stable}}) {
        const CrossedClasses found(process, widths);
        EXPECT_LT(found.prototypes(), found.classes.size()) << process;
        for (std::size_t i = 0; i < found.classes.size(); ++i) {
            const Crossing& crossing = found.crossings[i];
            if (crossing.prototype == i) continue;
            const Subprocess& own = found.classes[i][0];
            const Batch point = test_points(standard_model(), own, 1, 1, *device);
            std::vector<Crossing::Leg> unchanged;
            for (const LegIndex leg : LegIndex::below(crossing.legs.size())) unchanged.push_back({leg, false});
            auto shares = shares_at(point, found.classes[crossing.prototype][0], crossing.legs,
                                    {.widths = found.widths, .has_crossed_legs = true}, *device);
            for (const auto& [labels, share] : shares_at(point, own, unchanged, {.widths = found.widths}, *device))
                ASSERT_NEAR(shares[labels], share, 1e-10) << own.name(standard_model());
        }
    }
}

TEST(Crossing, LeavesOnePrototypeForEachContentOfFlavours) {
    // These are u u~ g g and d d~ g g, and the pairs of quark lines uu, uc, ud, dd and ds.
    EXPECT_EQ(CrossedClasses("p p > e+ e- j j", Widths::stable).prototypes(), 7);
}

TEST(Crossing, KeepsApartWhatTellsTheChannelsApart) {
    // u u~ > d d~ has its Z in the s-channel, where alone it has a width, and u d > u d in the t-channel.
    EXPECT_GT(CrossedClasses("p p > j j QED=2", Widths::madevent).prototypes(),
              CrossedClasses("p p > j j QED=2", Widths::all).prototypes());
    const CrossedClasses forbidding("p p > j j $$ g", Widths::all);
    EXPECT_EQ(forbidding.prototypes(), forbidding.classes.size());
}

}  // namespace
}  // namespace hemera::testing
