// Counts and lists the Feynman diagrams of a process one by one, as MadGraph's `display diagrams` does.
#pragma once

#include <string>
#include <vector>

#include "physics/process/diagram.hpp"

namespace hemera {

/// Takes decay chains apart. The result has each distinct production, and then each distinct decay, with its outgoing
/// particles undecayed.
std::vector<Subprocess> steps_of(const std::vector<Subprocess>& subprocesses, const Model& model);

/// Counts the diagrams without listing them, so it is quick however many there are.
std::uint64_t count_diagrams(const Model& model, const Subprocess& subprocess);

struct ListedDiagram {
    Diagram diagram;
    /// The coupling orders that are not zero, as in "QCD=2 QED=1".
    std::string orders;
};

/// A vertex with several colour or Lorentz structures of the same coupling orders counts as one.
std::vector<ListedDiagram> list_diagrams(const Model& model, const Subprocess& subprocess);

}  // namespace hemera
