// Keeps track of the multiparticles that a command file defines (MadGraphCmd.do_define in
// madgraph/interface/madgraph_interface.py).
#pragma once

#include <map>
#include <set>

#include "core/support/reporter.hpp"
#include "input/madgraph/madgraph_commands.hpp"

namespace hemera {

/// The multiparticles of a command file. MadGraph reads each process with the definitions of that moment, while a card
/// has one set for all its processes.
class MadGraphDefinitions {
  public:
    /// MadGraph loads `sm` when a command needs a model and none was imported. The history that it writes then lists
    /// the definitions of input/multiparticles_default.txt after that command, although they took effect before it.
    /// This function removes those lines.
    static void remove_echo_of_defaults(std::vector<MadGraphCommand>& commands);

    /// The definitions with which the processes so far are to be read.
    const std::map<std::string, std::string>& for_card() const { return in_card_; }

    /// Takes the words after `define`. As in MadGraph, the signs =, | and / need no spaces around them, and the = may
    /// be left out.
    void define(CommandWords given);
    /// Records the names that a process uses. It is an InputError if one was redefined after an earlier process used
    /// it.
    void use_in_process(CommandWords words);
    /// Forgets the processes so far, so that the redefinitions which they held back take effect.
    void leave_processes();
    /// Adapts p and j to a newly imported model: they lose the photon, and hold the b quark only if it is massless.
    /// This follows MadGraphCmd.add_default_multiparticles in madgraph/interface/madgraph_interface.py.
    void follow_model(const ModelChoice& model, Reporter& reporter);

  private:
    /// Any multiparticles among the members are expanded with their present definitions.
    void define(const std::string& name, CommandWords members);
    /// Gives the user's latest definition of the name, or null if there is none.
    const std::string* latest(const std::string& name) const;
    void require_unused_by_others(const std::string& name) const;

    std::map<std::string, std::string> in_card_;
    /// The new definitions of names that were redefined after a process had used them.
    std::map<std::string, std::string> later_;
    std::set<std::string> used_;
};

}  // namespace hemera
