// Sums a squared amplitude over all colours, exactly.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "jit/ir/subroutine.hpp"
#include "physics/amplitude/recursion_plan.hpp"
#include "physics/amplitude/tiling.hpp"

namespace hemera {

/// Computes a^T G a, where a holds the amplitude's colour coordinates and G is the colour matrix. G is real, so the
/// real and imaginary parts of a are summed separately.
///
/// Two steps make this cheaper than the full matrix product. Swaps of two gluons and charge conjugation are
/// "reflections", which permute the basis and leave G as it is. They commute, so G is block diagonal in their common
/// eigenvectors. Each block is then factorised as L D L^T, which halves its work.
///
/// Exchanging two swapped pairs of gluons is a further symmetry of the blocks in which both swaps have the same
/// eigenvalue. It splits those into an even and an odd half, which halves their work again.
class ColourSum {
  public:
    explicit ColourSum(const RecursionPlan& plan);

    /// Traces colour sums. An object serves one trace.
    class Tracer {
      public:
        explicit Tracer(const ColourSum& sum);

        /// Adds |a|^2, summed over colours and spin states, to `total`. `a[i][k]` is the amplitude of basis element i
        /// in spin state k.
        Real add_square(Real total, const std::vector<Tile>& a);
        /// Adds the interference Re(a b*), summed in the same way, to `total`.
        Real add_interference(Real total, const std::vector<Tile>& a, const std::vector<Tile>& b);

      private:
        /// A list of real vectors in colour space, or in a part of it.
        using Vectors = std::vector<Reals>;

        /// For each orbit, the projections of some vectors on its eigenvectors.
        using Projections = std::vector<Vectors>;

        /// Adds u^T G v for each group of `group_size` vectors, where u is the group's first vector and v its last.
        Real add_products(Real total, const Vectors& vectors, std::size_t group_size);
        Vectors projected(std::size_t orbit, std::span<const Reals> vectors);
        /// The part of that sum which belongs to one block.
        Real products_in(std::size_t block, const Projections& bunch, std::size_t group_size);

        const ColourSum& sum_;
        Subroutine<Real(const Reals&)> add_up_;
        /// Each orbit has a routine that takes vectors from its members to its eigenvectors.
        std::vector<Subroutine<Vectors(const Vectors&)>> orbits_;
        /// Each block has a routine that sums the products of groups of vectors.
        std::vector<Subroutine<Real(const std::vector<Vectors>&)>> blocks_;
    };

  private:
    /// A reflection takes element i to sign[i] times element image[i].
    struct Reflection {
        std::vector<BasisIndex> image;
        std::vector<double> sign;
    };
    /// A set of basis elements that the reflections turn into each other.
    struct Orbit {
        std::vector<BasisIndex> members;
        /// The characters of the eigenvectors that the members span. Bit r of a character is set if the eigenvalue
        /// under reflection r is -1.
        std::vector<unsigned> characters;
    };
    /// The part of G that belongs to one character.
    struct Block {
        struct Eigenvector {
            std::size_t orbit;
            /// The place of the block's character in Orbit::characters.
            std::size_t place;
        };

        /// A coordinate of the block is member `first` plus `sign` times member `second`. The sign may be 0.
        struct Coordinate {
            std::size_t first;
            std::size_t second;
            double sign;
            bool is_odd = false;
        };

        /// Sums u^T L D L^T v over the groups, where u is a group's first vector and v its last.
        Real sum_of_products(const std::vector<std::vector<Reals>>& groups) const;

        std::vector<Eigenvector> members;
        std::vector<Coordinate> coordinates;
        /// Row k holds D_k at place k, and column k of L after it.
        std::vector<std::vector<double>> factors;
    };

    /// If the exchange permutes the directions of a block's members up to signs, this gives its even eigenvectors and
    /// then its odd ones. Otherwise the list is empty.
    static std::vector<Block::Coordinate> halves(const std::vector<ColourBasis::Coordinates>& directions,
                                                 const Reflection& exchange);
    /// Chooses the block's coordinates, and writes its matrix in them.
    void split(Block& block, const std::vector<ColourBasis::Coordinates>& directions) const;
    void find_reflections(const ColourBasis& basis, const std::vector<int>& representations);
    /// Sums an orbit's `values` over the images of `element` under the first `depth` reflections, with the signs of the
    /// character. With all reflections, this projects the values on an eigenvector.
    Real combination(const Orbit& orbit, std::span<const Real> values, unsigned character, std::size_t depth,
                     BasisIndex element) const;
    /// Gives what one unit of that projection adds to each member, or an empty list if the projection vanishes.
    std::vector<double> direction(const Orbit& orbit, unsigned character) const;
    void find_orbits(std::size_t size);
    void find_blocks(const std::vector<std::vector<double>>& gram);

    std::vector<Reflection> reflections_;
    std::vector<Reflection> exchanges_;
    std::vector<Orbit> orbits_;
    std::vector<Block> blocks_;
    /// The most multiply-adds that a block takes for one vector.
    std::size_t block_operations_ = 1;
};

}  // namespace hemera
