// Usage: overlap [BACKEND [BATCHES]]
// A framework with one thread makes batches of events, and needs their matrix elements. It is timed twice: waiting for
// each batch, and submitting it so as to make the next one meanwhile.
#include <array>
#include <chrono>
#include <cmath>
#include <iostream>
#include <numbers>
#include <numeric>
#include <random>

#include <hemera/process.hpp>
#include <tbb/flow_graph.h>
#include <tbb/task_arena.h>

namespace {

namespace flow = tbb::flow;
using Momenta = std::shared_ptr<const std::vector<double>>;

constexpr int events_per_batch = 20000;
constexpr std::size_t batches_in_flight = 4;

/// The framework's own work: g g > g g g at 1 TeV, with the energy fractions x and a random orientation.
Momenta make_batch(int number) {
    constexpr double beam = 500;
    std::mt19937_64 engine(number);
    std::uniform_real_distribution<double> unit;
    auto momenta = std::make_shared<std::vector<double>>();
    for (int event = 0; event < events_per_batch; ++event) {
        const double x1 = 0.55 + 0.4 * unit(engine);
        const double x2 = 0.55 + 0.4 * unit(engine);
        const double opening = std::acos(1 - 2 * (x1 + x2 - 1) / (x1 * x2));
        const double tilt = std::acos(0.9 * (2 * unit(engine) - 1));
        const double turn = 2 * std::numbers::pi * unit(engine);
        const auto gluon = [&](double x, double angle) {
            return std::array{beam * x, beam * x * std::cos(angle), beam * x * std::sin(angle) * std::sin(tilt),
                              beam * x * std::sin(angle) * std::cos(tilt)};
        };
        const std::array a = gluon(x1, turn);
        const std::array b = gluon(x2, turn + opening);
        momenta->insert(momenta->end(), {beam,
                                         0,
                                         0,
                                         beam,
                                         beam,
                                         0,
                                         0,
                                         -beam,
                                         a[0],
                                         a[1],
                                         a[2],
                                         a[3],
                                         b[0],
                                         b[1],
                                         b[2],
                                         b[3],
                                         2 * beam - a[0] - b[0],
                                         -a[1] - b[1],
                                         -a[2] - b[2],
                                         -a[3] - b[3]});
    }
    return momenta;
}

struct Evaluated {
    std::vector<double> values;
    std::exception_ptr failure;
};

struct Timing {
    double seconds;
    double sum;
};

Timing run_framework(const hemera::Process& process, int batches, bool submits) {
    flow::graph graph;
    flow::input_node<int> source(graph, [&, next = 0](tbb::flow_control& control) mutable {
        if (next == batches) control.stop();
        return next++;
    });
    flow::limiter_node<int> limiter(graph, batches_in_flight);
    flow::function_node<int, Momenta> maker(graph, flow::serial, make_batch);
    flow::async_node<Momenta, Evaluated> evaluator(graph, flow::unlimited, [&](const Momenta& momenta, auto& gateway) {
        if (!submits) return void(gateway.try_put({process.evaluate({*momenta}), nullptr}));
        gateway.reserve_wait();
        // The callback holds on to the momenta until they have been used.
        process.submit({*momenta}, [&gateway, momenta](std::vector<double> values, const std::exception_ptr& failure) {
            gateway.try_put({std::move(values), failure});
            gateway.release_wait();
        });
    });
    double sum = 0;
    flow::function_node<Evaluated> consumer(graph, flow::serial, [&](const Evaluated& batch) {
        if (batch.failure) std::rethrow_exception(batch.failure);
        sum += std::reduce(batch.values.begin(), batch.values.end());
        return flow::continue_msg();
    });
    flow::make_edge(source, limiter);
    flow::make_edge(limiter, maker);
    flow::make_edge(maker, evaluator);
    flow::make_edge(evaluator, consumer);
    flow::make_edge(consumer, limiter.decrementer());

    const auto start = std::chrono::steady_clock::now();
    source.activate();
    graph.wait_for_all();
    return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), sum};
}

}  // namespace

int main(int argc, char** argv) try {
    // On the CPU, the one thread that Hemera gets stands for a device.
    const hemera::Process process("g g > g g g", {.hardware = {argc > 1 ? argv[1] : "cpu", 1}});
    const int batches = argc > 2 ? std::stoi(argv[2]) : 200;
    process.evaluate({*make_batch(0)});
    tbb::task_arena one_thread(1);
    const Timing blocking = one_thread.execute([&] { return run_framework(process, batches, false); });
    const Timing submitting = one_thread.execute([&] { return run_framework(process, batches, true); });
    std::cout << "blocking:   " << blocking.seconds << " s, sum " << blocking.sum << '\n'
              << "submitting: " << submitting.seconds << " s, sum " << submitting.sum << '\n'
              << "gain: " << blocking.seconds / submitting.seconds << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
