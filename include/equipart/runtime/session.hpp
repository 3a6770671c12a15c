#pragma once

#include <string>
#include <vector>

namespace equipart {

/// Starts MPI and PETSc, and stops them when destroyed. A program that does so itself needs no Session.
/// While one lives, an uncaught exception on any rank prints its message and ends the whole job.
class Session {
 public:
  explicit Session(std::vector<std::string> petsc_options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

 private:
  std::vector<std::string> words_;  // PETSc keeps pointers to its arguments
  std::vector<char*> arguments_;
  std::string session_directory_;  // of Open MPI; empty under a launcher
};

}  // namespace equipart
