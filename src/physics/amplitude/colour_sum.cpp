#include "physics/amplitude/colour_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <ranges>

namespace hemera {

namespace {

using Matrix = std::vector<std::vector<double>>;
using FlowMap = std::function<ColourFlow(const ColourFlow&)>;

/// A block's routine takes as many vectors at once as keep it near this number of operations.
constexpr std::size_t operations_per_routine = 600;
constexpr std::size_t parts_per_sum = 33;

/// If `map` turns the element into another one up to a sign, this gives that element and the sign.
std::optional<std::pair<BasisIndex, double>> image_of(const ColourTensor& element, const FlowMap& map,
                                                      const ColourBasis& basis) {
    ColourTensor mapped;
    for (const auto& [flow, coefficient] : element) mapped.emplace(map(flow), coefficient);
    const auto coordinates = basis.coordinates(mapped);
    if (coordinates.size() != 1) return std::nullopt;
    const double sign = std::copysign(1.0, coordinates[0].second);
    const auto same = [&](const auto& a, const auto& b) {
        return a.first == b.first && std::abs(a.second - sign * b.second) < 1e-10;
    };
    if (!std::ranges::equal(mapped, basis.elements()[coordinates[0].first], same)) return std::nullopt;
    return {{coordinates[0].first, sign}};
}

/// Replaces a symmetric matrix by its factors L D L^T, in the form of Block::factors. Flows that are linearly dependent
/// for three colours leave a zero in D.
void factorise(Matrix& matrix) {
    const std::size_t size = matrix.size();
    std::vector<double> scales(size);
    for (std::size_t k = 0; k < size; ++k) scales[k] = matrix[k][k];
    for (std::size_t k = 0; k < size; ++k) {
        const double pivot = matrix[k][k] > 1e-11 * scales[k] ? matrix[k][k] : 0;
        matrix[k][k] = pivot;
        for (std::size_t i = k + 1; i < size; ++i) {
            const double factor = pivot == 0 || std::abs(matrix[k][i]) < 1e-14 * pivot ? 0 : matrix[k][i] / pivot;
            for (std::size_t j = i; j < size; ++j) matrix[i][j] -= factor * matrix[k][j];
            matrix[k][i] = factor;
        }
    }
}

/// The colour representation of each leg, if all are taken as outgoing.
std::vector<int> outgoing_representations(const Skeleton& skeleton) {
    std::vector<int> representations;
    for (const int pdg : skeleton.legs) {
        const Particle& particle = skeleton.model->particle(pdg);
        const bool incoming = representations.size() < skeleton.incoming;
        representations.push_back(incoming ? skeleton.model->particle(particle.anti).colour : particle.colour);
    }
    return representations;
}

/// Splits amplitudes into real vectors in colour space: the real and then the imaginary part of each spin state.
std::vector<Reals> real_vectors_of(const std::vector<Tile>& by_colour) {
    std::vector<Reals> vectors(2 * by_colour.at(0).size());
    for (const Tile& tile : by_colour) {
        for (std::size_t state = 0; state < tile.size(); ++state) {
            vectors[2 * state].push_back(tile[state].re);
            vectors[2 * state + 1].push_back(tile[state].im);
        }
    }
    return vectors;
}

bool vanishes(const Reals& vector) {
    return std::ranges::all_of(vector, [](const Real& value) { return value.is(0); });
}

}  // namespace

ColourSum::ColourSum(const RecursionPlan& plan) {
    find_reflections(plan.basis, outgoing_representations(plan.skeleton));
    find_orbits(plan.basis.size());
    find_blocks(plan.basis.gram_matrix());
}

void ColourSum::find_reflections(const ColourBasis& basis, const std::vector<int>& representations) {
    // A map becomes a reflection if it permutes the basis, and moves at least one element.
    const auto adopt = [&](std::vector<Reflection>& list, const FlowMap& map) {
        Reflection reflection;
        for (const ColourTensor& element : basis.elements()) {
            const auto image = image_of(element, map, basis);
            if (!image) return false;
            reflection.image.push_back(image->first);
            reflection.sign.push_back(image->second);
        }
        if (std::ranges::is_sorted(reflection.image)) return false;
        list.push_back(std::move(reflection));
        return true;
    };
    std::map<int, std::vector<ColourFlow::Label>> labels;
    for (const LegIndex leg : LegIndex::below(representations.size()))
        labels[representations[leg]].push_back(ColourFlow::of_leg(leg));

    // Swaps of disjoint pairs commute with each other and with charge conjugation. The pairs are taken from the end,
    // since the basis may single out the first gluons.
    const std::vector<ColourFlow::Label>& gluons = labels[8];
    std::vector<std::pair<ColourFlow::Label, ColourFlow::Label>> pairs;
    for (std::size_t end = gluons.size(); end >= 2; --end) {
        const std::pair pair(gluons[end - 1], gluons[end - 2]);
        if (!adopt(reflections_, [&](const ColourFlow& flow) { return flow.with_swapped(pair.first, pair.second); }))
            continue;
        for (const auto& other : pairs) {
            adopt(exchanges_, [&](const ColourFlow& flow) {
                return flow.with_swapped(pair.first, other.first).with_swapped(pair.second, other.second);
            });
        }
        pairs.push_back(pair);
        --end;
    }
    // Charge conjugation reverses all colour lines, and exchanges each quark with an antiquark.
    if (labels[3].size() != labels[-3].size() || labels.contains(6) || labels.contains(-6)) return;
    adopt(reflections_, [&](const ColourFlow& flow) {
        ColourFlow conjugate = flow.reversed();
        for (std::size_t i = 0; i < labels[3].size(); ++i)
            conjugate = conjugate.with_swapped(labels[3][i], labels[-3].at(i));
        return conjugate;
    });
}

Real ColourSum::combination(const Orbit& orbit, std::span<const Real> values, unsigned character, std::size_t depth,
                            BasisIndex element) const {
    if (depth == 0) return values[std::ranges::find(orbit.members, element) - orbit.members.begin()];
    const Reflection& reflection = reflections_[--depth];
    const double sign = (character >> depth & 1U) != 0 ? -reflection.sign[element] : reflection.sign[element];
    // Characters share these partial sums, so the graph becomes a fast Hadamard transform.
    const Real own = combination(orbit, values, character, depth, element);
    return own + sign * combination(orbit, values, character, depth, reflection.image[element]);
}

std::vector<double> ColourSum::direction(const Orbit& orbit, unsigned character) const {
    std::vector<double> coefficients;
    for (std::size_t i = 0; i < orbit.members.size(); ++i) {
        Reals unit(orbit.members.size());
        unit[i] = 1;
        coefficients.push_back(combination(orbit, unit, character, reflections_.size(), orbit.members[0]).constant());
    }
    const double norm = std::inner_product(coefficients.begin(), coefficients.end(), coefficients.begin(), 0.0);
    if (norm == 0) return {};
    for (double& coefficient : coefficients) coefficient /= norm;
    return coefficients;
}

void ColourSum::find_orbits(std::size_t size) {
    std::vector<bool> placed(size);
    for (const BasisIndex first : BasisIndex::below(size)) {
        if (placed[first]) continue;
        Orbit orbit{{first}, {}};
        placed[first] = true;
        for (const Reflection& reflection : reflections_) {
            for (const BasisIndex member : std::vector(orbit.members)) {
                const BasisIndex image = reflection.image[member];
                if (!placed[image]) orbit.members.push_back(image);
                placed[image] = true;
            }
        }
        for (unsigned character = 0; character < 1U << reflections_.size(); ++character) {
            if (!direction(orbit, character).empty()) orbit.characters.push_back(character);
        }
        orbits_.push_back(std::move(orbit));
    }
}

std::vector<ColourSum::Block::Coordinate> ColourSum::halves(const std::vector<ColourBasis::Coordinates>& directions,
                                                            const Reflection& exchange) {
    // A basis element is part of at most one direction of a block.
    struct Part {
        std::size_t direction = 0;
        double coefficient = 0;
    };
    std::vector<Part> parts(exchange.image.size());
    for (std::size_t i = 0; i < directions.size(); ++i) {
        for (const auto& [element, coefficient] : directions[i]) parts[element] = {i, coefficient};
    }
    std::vector<Block::Coordinate> coordinates;
    for (std::size_t i = 0; i < directions.size(); ++i) {
        const auto image_of_entry = [&](const std::pair<BasisIndex, double>& entry) {
            const Part& part = parts[exchange.image[entry.first]];
            return std::pair(part.direction, part.coefficient / (exchange.sign[entry.first] * entry.second));
        };
        const std::pair image = image_of_entry(directions[i][0]);
        const auto [j, sign] = image;
        if (std::abs(sign) != 1 ||
            std::ranges::count(directions[i], image, image_of_entry) != std::ssize(directions[i]))
            return {};
        if (j == i) coordinates.push_back({i, i, 0, sign < 0});
        if (j > i) coordinates.insert(coordinates.end(), {{i, j, sign, false}, {i, j, -sign, true}});
    }
    std::ranges::stable_sort(coordinates, {}, &Block::Coordinate::is_odd);
    return coordinates;
}

void ColourSum::split(Block& block, const std::vector<ColourBasis::Coordinates>& directions) const {
    // In a smaller block, forming the coordinates would cost what the split saves.
    constexpr std::size_t smallest_split = 6;
    for (const Reflection& exchange : exchanges_) {
        if (block.coordinates.empty() && directions.size() >= smallest_split)
            block.coordinates = halves(directions, exchange);
    }
    for (std::size_t i = block.coordinates.size(); i < directions.size(); ++i) block.coordinates.push_back({i, i, 0});

    const Matrix of_members = std::exchange(block.factors, {});
    for (const Block::Coordinate& left : block.coordinates) {
        std::vector<double>& row = block.factors.emplace_back();
        for (const Block::Coordinate& right : block.coordinates) {
            const auto times_right = [&](std::size_t i) {
                return (of_members[i][right.first] + right.sign * of_members[i][right.second]) /
                       (1 + std::abs(right.sign));
            };
            const double entry =
                (times_right(left.first) + left.sign * times_right(left.second)) / (1 + std::abs(left.sign));
            row.push_back(left.is_odd == right.is_odd ? entry : 0);
        }
    }
}

void ColourSum::find_blocks(const Matrix& gram) {
    for (unsigned character = 0; character < 1U << reflections_.size(); ++character) {
        Block block;
        std::vector<ColourBasis::Coordinates> directions;
        for (std::size_t i = 0; i < orbits_.size(); ++i) {
            const Orbit& orbit = orbits_[i];
            const auto place = std::ranges::find(orbit.characters, character);
            if (place == orbit.characters.end()) continue;
            block.members.push_back({i, static_cast<std::size_t>(place - orbit.characters.begin())});
            auto& entries = directions.emplace_back();
            for (const double x : direction(orbit, character)) entries.emplace_back(orbit.members[entries.size()], x);
        }
        for (const auto& left : directions) {
            std::vector<double>& row = block.factors.emplace_back();
            for (const auto& right : directions) {
                double& entry = row.emplace_back();
                for (const auto& [i, x] : left) {
                    for (const auto& [j, y] : right) entry += x * gram[i][j] * y;
                }
            }
        }
        split(block, directions);
        factorise(block.factors);
        std::size_t operations = 0;
        for (std::size_t k = 0; k < block.factors.size(); ++k)
            operations +=
                std::ranges::count_if(block.factors[k] | std::views::drop(k), [](double x) { return x != 0; });
        block_operations_ = std::max(block_operations_, operations);
        if (!block.members.empty()) blocks_.push_back(std::move(block));
    }
}

Real ColourSum::Block::sum_of_products(const std::vector<std::vector<Reals>>& groups) const {
    Real total = 0;
    for (std::size_t k = 0; k < members.size(); ++k) {
        // This gives component k of L^T times the vector. All sums start at the last element, so that those which run
        // side by side share their loads.
        const auto projection = [&](const Reals& vector) {
            const auto coordinate = [&](std::size_t i) {
                return vector[coordinates[i].first] + coordinates[i].sign * vector[coordinates[i].second];
            };
            Real projected = coordinate(k);
            for (std::size_t i = members.size() - 1; i > k; --i) {
                if (factors[k][i] != 0) projected += factors[k][i] * coordinate(i);
            }
            return projected;
        };
        Real products = 0;
        for (const std::vector<Reals>& group : groups) {
            const Real left = projection(group.front());
            products += left * projection(group.back());
        }
        total += factors[k][k] * products;
    }
    return total;
}

ColourSum::Tracer::Tracer(const ColourSum& sum)
    : sum_(sum), add_up_([](const Reals& terms) { return std::accumulate(terms.begin(), terms.end(), Real(0)); }) {
    for (const Orbit& orbit : sum.orbits_) {
        orbits_.emplace_back([&sum, &orbit](const Vectors& vectors) {
            Vectors projected;
            for (const Reals& vector : vectors) {
                Reals& own = projected.emplace_back();
                for (const unsigned character : orbit.characters)
                    own.push_back(sum.combination(orbit, vector, character, sum.reflections_.size(), orbit.members[0]));
            }
            return projected;
        });
    }
    for (const Block& block : sum.blocks_)
        blocks_.emplace_back([&block](const std::vector<Vectors>& groups) { return block.sum_of_products(groups); });
}

Real ColourSum::Tracer::add_square(Real total, const std::vector<Tile>& a) {
    Vectors vectors = real_vectors_of(a);
    std::erase_if(vectors, vanishes);
    return add_products(total, vectors, 1);
}

Real ColourSum::Tracer::add_interference(Real total, const std::vector<Tile>& a, const std::vector<Tile>& b) {
    const Vectors left = real_vectors_of(a);
    const Vectors right = real_vectors_of(b);
    HEMERA_EXPECT(left.size() == right.size());
    Vectors pairs;
    for (std::size_t k = 0; k < left.size(); ++k) {
        if (!vanishes(left[k]) && !vanishes(right[k])) pairs.insert(pairs.end(), {left[k], right[k]});
    }
    return add_products(total, pairs, 2);
}

Real ColourSum::Tracer::add_products(Real total, const Vectors& vectors, std::size_t group_size) {
    HEMERA_EXPECT(vectors.size() % group_size == 0);
    if (vectors.empty()) return total;

    // Each bunch of vectors is projected by calls of its own. Its results then lie in their slices as those of any
    // other bunch do, and one routine for each block serves all bunches.
    const std::size_t at_once = group_size * std::bit_floor(1 + operations_per_routine / sum_.block_operations_);
    std::vector<Projections> bunches((vectors.size() + at_once - 1) / at_once);
    for (std::size_t orbit = 0; orbit < orbits_.size(); ++orbit) {
        for (std::size_t first = 0; first < vectors.size(); first += at_once) {
            const std::span bunch = std::span(vectors).subspan(first, std::min(at_once, vectors.size() - first));
            bunches[first / at_once].push_back(projected(orbit, bunch));
        }
    }
    // The calls do not wait for each other's sums, so a GPU can make them at once.
    Reals parts{total};
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
        for (const Projections& bunch : bunches) {
            parts.push_back(products_in(block, bunch, group_size));
            if (parts.size() == parts_per_sum) parts = {add_up_(parts)};
        }
    }
    return add_up_(parts);
}

ColourSum::Tracer::Vectors ColourSum::Tracer::projected(std::size_t orbit, std::span<const Reals> vectors) {
    const std::vector<BasisIndex>& members = sum_.orbits_[orbit].members;
    Vectors within_orbit;
    within_orbit.reserve(vectors.size());
    for (const Reals& vector : vectors) {
        Reals& own = within_orbit.emplace_back(members.size());
        std::ranges::transform(members, own.begin(), [&](BasisIndex member) { return vector[member]; });
    }
    return orbits_[orbit](within_orbit);
}

Real ColourSum::Tracer::products_in(std::size_t block, const Projections& bunch, std::size_t group_size) {
    const std::vector<Block::Eigenvector>& members = sum_.blocks_[block].members;
    std::vector<Vectors> groups;
    for (std::size_t k = 0; k < bunch[0].size(); ++k) {
        if (k % group_size == 0) groups.emplace_back();
        Reals& within_block = groups.back().emplace_back();
        within_block.reserve(members.size());
        for (const auto& [orbit, place] : members) within_block.push_back(bunch[orbit][k][place]);
    }
    return blocks_[block](groups);
}

}  // namespace hemera
