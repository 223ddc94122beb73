// Works out the colour of all currents before any kernel is traced, which leaves only Lorentz algebra for the kernel.
// As in the colour-dressed recursion (Duhr, Hoeche and Maltoni, hep-ph/0607057), currents carry their colour. Here it
// is kept as coordinates in a small basis of colour tensors, so the colour sum is exact and needs no sampling.
#pragma once

#include <complex>
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "physics/amplitude/colour_basis.hpp"
#include "physics/amplitude/vertex_rule.hpp"
#include "physics/process/skeleton.hpp"

namespace hemera {

/// A product's place in RecursionPlan::products.
using ProductIndex = Index<struct ProductTag>;

/// A Skeleton with its colour worked out. Each current has one coordinate for each element of its colour basis, and
/// each coordinate is a weighted sum of products of earlier ones. Couplings, colour factors and fermion signs are all
/// in the weights, which are scaled so that most are 1 or -1.
class RecursionPlan {
  public:
    using Number = std::complex<double>;

    /// One colour coordinate of one current.
    struct Source {
        CurrentIndex current;
        BasisIndex coordinate;
    };
    struct Term {
        ProductIndex product;
        Number weight;
    };
    /// A product of currents that meet at a vertex, or of the two currents of a Closure, which gives whole diagrams.
    struct Product {
        bool is_closure() const { return rule == nullptr; }
        /// Whether the product goes straight into a sum. Any other is computed once, and then added.
        bool is_added_in_place() const { return uses == 1 && carried.empty(); }

        const VertexRule* rule;
        std::vector<Source> inputs;
        /// There is one coefficient for each monomial of the rule. The first that is not zero is 1.
        std::vector<Number> coefficients;
        /// The number of terms that hold this product.
        std::size_t uses = 0;
        /// For a closure, this is its Closure::group.
        std::size_t group = 0;
        /// Wherever this product is a term, it stands for its own value plus these terms (nested_sums.hpp).
        std::vector<Term> carried{};
    };
    /// A colour coordinate is `scale` times the sum of its terms. Kernels compute only the sum.
    struct Coordinate {
        Number scale = 1;
        std::vector<Term> terms{};
    };

    RecursionPlan(Skeleton from, SuppressedFlows suppressed);
    RecursionPlan(const RecursionPlan&) = delete;
    RecursionPlan& operator=(const RecursionPlan&) = delete;

    LegSet fermions() const { return fermions_; }
    LegSet legs_of(const Product& product) const;
    /// Rounds a part that is very nearly 0, 1 or -1 to that value, which then costs nothing in a kernel.
    static Number snapped(Number z);

    Skeleton skeleton;
    std::vector<Product> products;
    /// The coordinates of each of the skeleton's currents.
    std::vector<std::vector<Coordinate>> currents;
    /// The coordinates of the whole amplitude in `basis`. They all have the same scale.
    std::vector<Coordinate> amplitudes;
    ColourBasis basis;

  private:
    /// What one choice of the inputs' coordinates adds to a current, before that is written in a basis.
    struct Contribution {
        const VertexRule* rule;
        std::vector<Source> inputs;
        std::vector<VertexRule::ColourPart> parts;
        std::size_t group = 0;
    };

    void add_contributions(const Current& current, std::vector<Contribution>& contributions);
    void add_contributions(const Fusion& fusion, const VertexRule& rule, std::vector<Contribution>& contributions);
    void add_contributions(const Closure& closure, std::vector<Contribution>& contributions) const;
    /// Sets `reduced` to a basis that spans the contributions, and gives the coordinates of their sum in it.
    std::vector<Coordinate> reduce(const std::vector<Contribution>& contributions, ColourBasis& reduced);
    LegSet fermions_of(CurrentIndex current) const { return skeleton.currents[current].legs & fermions_; }

    SuppressedFlows suppressed_;
    LegSet fermions_;
    /// The colour basis of each current. They are dropped when the plan is complete.
    std::vector<ColourBasis> bases_;
    /// The key is the vertices that a rule sums, and its open slot.
    std::map<std::pair<std::vector<const Vertex*>, std::size_t>, VertexRule> rules_;
};

}  // namespace hemera
