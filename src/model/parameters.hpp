#pragma once

#include <complex>
#include <map>
#include <string>

#include "model/definition.hpp"
#include "model/param_card.hpp"
#include "support/reporter.hpp"

namespace hemera {

using ParameterValues = std::map<std::string, std::complex<double>>;

/// Sets every input of the model from the card, which must hold them all.
void apply_card(ModelDefinition& model, const ParamCard& card);

/// Sets one input, named in any letter case.
void set_input(ModelDefinition& model, const std::string& name, double value);

ParameterValues evaluate_parameters(const ModelDefinition& model);
std::complex<double> evaluate(const std::string& formula, const ParameterValues& values);

/// Tells of masses and widths in the card that the model does not read and that differ from its own.
void note_ignored_entries(const ModelDefinition& model, const ParameterValues& values, const ParamCard& card,
                          Reporter& reporter);

}  // namespace hemera
