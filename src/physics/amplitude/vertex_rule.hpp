// Turns a vertex of the model into the rule by which currents join there. Every vertex is worked out from its UFO
// structures, so none has code of its own.
#pragma once

#include <complex>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "physics/amplitude/colour_tensor.hpp"
#include "physics/amplitude/structure_terms.hpp"
#include "physics/amplitude/wavefunctions.hpp"
#include "physics/process/skeleton.hpp"

namespace hemera {

/// A vertex with one open slot, through which the new current leaves. The currents in the other slots are its inputs.
/// Its Lorentz part is a sum of monomials, which are products of tensors that all its colour structures share.
class VertexRule {
  public:
    /// One colour structure of the vertex, and the Lorentz part that multiplies it.
    struct ColourPart {
        ColourTensor tensor;
        /// There is one coefficient for each monomial. It includes the coupling.
        std::vector<std::complex<double>> coefficients;
    };

    /// Builds the rule for the sum of these vertices, which must have the same particles.
    VertexRule(const Model& model, const std::vector<const Vertex*>& vertices, std::size_t open_slot);

    const std::vector<ColourPart>& colour_parts() const { return colour_parts_; }
    int open_spin() const { return spins_[open_slot_]; }
    bool has_momenta() const { return !momenta_.empty(); }
    /// The index of the Model::running_factor() by which the monomial's coefficient must be multiplied, if any.
    std::optional<std::size_t> running_of(std::size_t monomial) const;
    /// Computes the momenta that appear in the monomials from the inputs' outgoing momenta.
    Momenta momenta_from(const Momenta& of_inputs) const;

    /// The sign from Fermi statistics. It is that of the permutation which takes the inputs' external fermions from
    /// their order along the vertex's fermion lines to the order of the legs.
    int fermion_sign(const std::vector<LegSet>& input_fermions) const;

    /// Adds the amputated current that the inputs make to `sum`. There is one coefficient for each monomial, and
    /// `momenta` is the result of momenta_from().
    void add_to(Wavefunction& sum, std::span<const Complex> coefficients, const std::vector<Wavefunction>& inputs,
                const Momenta& momenta) const;

  private:
    using Monomial = std::vector<IndexedSymbol>;

    /// Merges terms that differ only in whose momentum they hold into one term with a sum of momenta.
    std::vector<StructureTerm> with_momenta_merged(const std::vector<StructureTerm>& terms);
    void add_term(const Vertex::Term& term, StructureExpander& expander, std::vector<Monomial>& colours);
    std::vector<std::size_t> fermion_order_of(const Monomial& monomial) const;
    /// Puts in the relative sign of monomials that join the fermions in different ways. As MadGraph expects, a model
    /// leaves that sign out.
    void align_fermion_orders();
    /// Gives the outgoing momentum of the slot with that number, counted from 1, as weights of the inputs' momenta.
    std::vector<double> weights_of_slot(int number) const;
    Wavefunction value_of(std::size_t monomial, Complex coefficient, const std::vector<Wavefunction>& inputs,
                          const Momenta& momenta) const;
    std::size_t input_of(std::size_t slot) const { return slot < open_slot_ ? slot : slot - 1; }

    const Model& model_;
    const Vertex& vertex_;
    /// The start of error messages, which names the vertex.
    std::string place_;
    std::vector<int> spins_;
    std::size_t open_slot_;
    /// In a monomial, P(mu, n) stands for entry n of `momenta_`.
    std::vector<Monomial> monomials_;
    /// Each of these momenta is a weighted sum of the inputs' momenta.
    std::vector<std::vector<double>> momenta_;
    std::vector<ColourPart> colour_parts_;
    /// The place of each slot's momentum in `momenta_`. The list is empty unless there are `scalars_`.
    std::vector<std::size_t> slot_momenta_;
    /// The form factors, and other factors that cannot be multiplied out.
    std::vector<Expression> scalars_;
    /// For each monomial, this lists the slots of the barred and the unbarred end of one fermion line after the other.
    /// The coefficients include the sign of the permutation from each list to the first.
    std::vector<std::vector<std::size_t>> fermion_orders_;
};

/// The sign of the permutation that sorts the legs, if they are listed one set after the other.
int permutation_sign(const std::vector<LegSet>& sets);

}  // namespace hemera
