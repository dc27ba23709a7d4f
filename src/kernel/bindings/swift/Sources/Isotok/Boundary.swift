// What stands between Swift and isotok.h: checks of what C cannot be told, and room for results.
internal import CIsotok

/// Swift ends the program if it cannot allocate, so no argument may ask for more room than this.
let mostIdsToReserve = 1 << 24

/// C takes 0 for a number that is not given, and would take a negative one for a huge one.
func checked(_ number: Int?, _ name: StaticString, from least: Int, to most: Int = .max) throws
  -> Int
{
  guard let number else { return 0 }
  guard number >= least else {
    throw IsotokError(.badArgument, "\(name) must be at least \(least), not \(number)")
  }
  guard number <= most else {
    throw IsotokError(.badArgument, "\(name) must be at most \(most), not \(number)")
  }
  return number
}

/// For a string that C reads up to the first NUL.
func checked(_ string: String, _ name: StaticString) throws -> String {
  if string.utf8.contains(0) { throw IsotokError(.badArgument, "\(name) must not hold a NUL") }
  return string
}

func checked(id: some BinaryInteger) throws -> UInt32 {
  guard let checked = UInt32(exactly: id) else {
    throw IsotokError(.badArgument, "an id must be from 0 to \(UInt32.max), not \(id)")
  }
  return checked
}

/// The pointer that a call sets if it succeeds.
func made<Pointer>(by call: (inout Pointer?) -> isotok_status) throws -> Pointer {
  var pointer: Pointer?
  try check(call(&pointer))
  return pointer!
}

/// The bytes that a call writes to a buffer. If they need more room, it is made once more.
func fetchBytes(about guess: Int, _ call: (inout isotok_buffer) -> isotok_status) throws -> [UInt8]
{
  var out = isotok_buffer(data: nil, capacity: 0, size: guess)
  while true {
    var status = ISOTOK_OK
    let bytes = [UInt8](unsafeUninitializedCapacity: out.size + 1) { room, count in
      out.data = UnsafeMutableRawPointer(room.baseAddress)?.assumingMemoryBound(to: CChar.self)
      out.capacity = room.count
      status = call(&out)
      count = status == ISOTOK_OK ? out.size : 0
    }
    if status == ISOTOK_TOO_SMALL { continue }
    try check(status)
    return bytes
  }
}

func fetchText(about guess: Int, _ call: (inout isotok_buffer) -> isotok_status) throws -> String {
  String(decoding: try fetchBytes(about: guess, call), as: UTF8.self)
}

extension String {
  func withText<Result>(_ body: (isotok_text) throws -> Result) rethrows -> Result {
    var string = self
    return try string.withUTF8 { bytes in
      try bytes.withMemoryRebound(to: CChar.self) {
        try body(isotok_text(data: $0.baseAddress, size: $0.count))
      }
    }
  }
}

extension [String] {
  /// A string lends its bytes only within a closure, so these are copied, each with a NUL after it.
  func withTexts<Result>(_ body: ([isotok_text]) throws -> Result) rethrows -> Result {
    let size = reduce(0) { $0 + $1.utf8.count + 1 }
    let room = UnsafeMutablePointer<CChar>.allocate(capacity: size)
    defer { room.deallocate() }
    var next = room
    let texts = map { string in
      string.withText { text in
        if let data = text.data { next.initialize(from: data, count: text.size) }
        next[text.size] = 0
        defer { next += text.size + 1 }
        return isotok_text(data: next, size: text.size)
      }
    }
    return try body(texts)
  }
}

/// Turns offsets in UTF-8 into indices of a string. One that came from Objective-C has to be walked
/// for that; offsets come nearly in order, so all of them cost about one pass.
struct IndexCursor {
  private let bytes: String.UTF8View
  private var index: String.Index
  private var offset = 0

  init(_ string: String) {
    bytes = string.utf8
    index = bytes.startIndex
  }

  /// `offsets` has a start and an end for each `item`.
  mutating func range(of item: Int, in offsets: UnsafePointer<UInt32>) -> Range<String.Index> {
    let (start, end) = (offsets[2 * item], offsets[2 * item + 1])
    return move(to: min(start, end))..<move(to: end)
  }

  private mutating func move(to target: UInt32) -> String.Index {
    if target == 0 { return bytes.startIndex }  // as for all padding, so do not walk back
    index = bytes.index(index, offsetBy: Int(target) - offset)
    offset = Int(target)
    return index
  }
}
