// The lines of MadGraph's files that change a model's parameters in a way that depends on the model.
#pragma once

#include "core/support/reporter.hpp"
#include "input/madgraph/madgraph_commands.hpp"
#include "physics/collider/card.hpp"

namespace hemera {

/// Makes the widths automatic that the words after `compute_widths` name: by particle, by PDG code, or as "all".
void make_widths_automatic(ModelChoice& model, CommandWords words, const std::string& place, Reporter& reporter);

/// Removes each value that was set for a mass or width which is no free input of the model, with a warning. MadGraph
/// accepts such a value, and then replaces it by the model's own (ParamCard.update_dependent in
/// models/check_param_card.py).
void drop_dependent_parameters(Card& card, Reporter& reporter);

}  // namespace hemera
