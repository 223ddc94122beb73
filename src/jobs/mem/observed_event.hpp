// An observed event as the matrix element method gets it, and the statuses that its weight can have.
#pragma once

#include <string_view>

#include "physics/detector/detector.hpp"

namespace hemera {

/// Says whether a weight can be trusted, and why not. Journals store these numbers, so new ones go at the end.
enum class WeightStatus : std::uint8_t {
    ok,
    not_selected,
    bad_value,
    energy_below_mass,
    too_few_objects,
    no_assignment,
    too_many_assignments,
    no_solution,
    not_converged,
    not_finite,
    outside_bounds,
};

std::string_view name_of(WeightStatus status);

/// A selected RecoEvent in plain numbers, which can be sent to another rank as a work item.
struct ObservedEvent {
    struct Measured {
        /// The momentum as E, px, py and pz, in GeV.
        std::array<double, 4> components;
        double charge;
        bool has_tag;
        /// The factor on the weight of an assignment in which no particle explains this object.
        double extra_factor;
        /// The next three members are as in RecoObject.
        int flavour = 0;
        double score = 0;
        std::vector<double> own_fields{};

        FourVector<double> momentum() const { return FourVector<double>::from(components); }
        RecoObject reco() const;
        static auto fields(auto& self) {
            return std::tie(self.components, self.charge, self.has_tag, self.extra_factor, self.flavour, self.score,
                            self.own_fields);
        }
    };

    static ObservedEvent of(const RecoEvent& reco, const Detector& detector, std::uint64_t entry);

    /// The event's place in the file, which selects its random numbers.
    std::uint64_t entry = 0;
    /// The objects of each kind, sorted by falling pT.
    std::vector<std::vector<Measured>> objects;
    std::array<double, 2> met{};
    /// The CholeskyFactor of MET's covariance, as xx, yx and yy. It is zero if MET is exact.
    std::array<double, 3> cholesky{};

    static auto fields(auto& self) { return std::tie(self.entry, self.objects, self.met, self.cholesky); }
};

}  // namespace hemera
