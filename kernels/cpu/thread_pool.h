#pragma once

#include <atomic>
#include <thread>
#include <vector>

namespace faf::ops::cpu {

// Runs numbered tasks on a fixed set of threads, the caller's included, without allocating.
// Tasks must not throw. Which thread gets a task is left to chance, so results must not depend on
// it. The caller starts at the first task and the workers at the last. Ops number their tasks down
// the image, so a core mostly reads what it wrote itself.
class ThreadPool {
 public:
  struct Job {
    int tasks = 0;
    void (*call)(const void* closure, int task, int thread) = nullptr;
    const void* closure = nullptr;

    void run_alone() const {
      for (int task = 0; task < tasks; ++task) call(closure, task, 0);
    }
  };

  template <class Function>
  static Job job(int tasks, const Function& function) {
    return {tasks,
            [](const void* closure, int task, int thread) {
              (*static_cast<const Function*>(closure))(task, thread);
            },
            &function};
  }

  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  void run(const Job& job);

  // A job, such as decoding the next frame, that borrows workers while run() goes on with the rest.
  // It is finished when this goes out of scope.
  class SideJob {
   public:
    SideJob(ThreadPool& pool, const Job& job) : pool_(pool) { pool.publish(pool.side_, job); }
    ~SideJob() { finish(pool_.side_); }
    SideJob(const SideJob&) = delete;
    SideJob& operator=(const SideJob&) = delete;

   private:
    ThreadPool& pool_;
  };

 private:
  struct alignas(64) Queue {
    Job job;
    std::atomic<int> unclaimed = 0;
    std::atomic<int> unfinished = 0;
    int front = 0;              // The caller's next task.
    std::atomic<int> back = 0;  // Past the workers' next one.
  };

  void publish(Queue& queue, const Job& job);
  static bool run_one(Queue& queue, int thread);
  static void finish(Queue& queue);
  void work(int thread);
  void stop();

  Queue main_;
  Queue side_;
  alignas(64) std::atomic<int> epoch_ = 0;  // Counts publications; workers sleep on it.
  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace faf::ops::cpu
