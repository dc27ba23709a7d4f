// swift-tools-version: 6.0
// An app that depends on the export beside it. The tests add examples/requests.swift.
import PackageDescription

let package = Package(
  name: "App",
  platforms: [.macOS(.v13)],
  dependencies: [.package(path: "../export-swift")],
  targets: ["Checks", "Remote", "Requests"].map {
    .executableTarget(name: $0, dependencies: [.product(name: "Isotok", package: "export-swift")])
  }
)
