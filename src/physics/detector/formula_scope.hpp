// The names that a card defines for the formulas of its detector: parameters, and the fields of an object.
#pragma once

#include <map>
#include <optional>

#include "io/toml/entry.hpp"
#include "jit/ir/traced_values.hpp"

namespace hemera {

/// The values of the card's [parameters], by their names in lower case.
using DetectorParameters = std::map<std::string, double>;

DetectorParameters read_detector_parameters(const Entry& table);

/// The names that the formulas of one kind of object may use, besides those of kinematics.
struct FormulaScope {
    /// A number that the event file gives for each object, such as its own resolution.
    struct ObjectField {
        /// The name as the card spells it.
        std::string name;
        /// A formula of the true kinematics, which stands in for the field where there is no measured object.
        jit::ParsedFormula simulated;
    };

    /// Reads the key `fields` of an object.
    void read_fields(const Entry& table);
    /// The value of a parameter, or nothing if this part of a formula is not the name of one.
    std::optional<Real> parameter_of(const jit::Formula& part) const;
    /// Evaluates an entry that is a number or a formula of parameters.
    double constant_of(const Entry& entry) const;

    DetectorParameters parameters;
    std::vector<ObjectField> fields{};
};

/// The true kinematics of a particle, on which the detector's formulas may depend. Energies are in GeV.
struct TruthValues {
    /// A particle at eta = 0 on which formulas are tried while a card is read, so that their faults show at once.
    static TruthValues trial(const FormulaScope& scope) {
        return {.value = 100, .energy = 100, .pt = 100, .eta = 0, .scope = &scope};
    }

    /// The true value of the quantity that is measured: the energy or the pT.
    Real value;
    Real energy;
    Real pt;
    Real eta;
    const FormulaScope* scope;
    /// The measured object's values of FormulaScope::fields. If this is null, they are simulated.
    const Reals* fields = nullptr;
};

/// Evaluates a card's formula of the true `E`, `pt` and `eta`, of the scope's names, and of `measured` if that is
/// given.
Real of_truth(const jit::ParsedFormula& formula, const TruthValues& truth, std::optional<Real> measured = {});

/// The values that the scope's fields have for a simulated object.
Reals simulated_fields(const TruthValues& truth);

/// Clamps the value of a card's formula to a probability. A constant outside [0, 1] is an InputError instead.
Real as_probability(Real value, const jit::ParsedFormula& formula, Real pt, Real eta);

}  // namespace hemera
