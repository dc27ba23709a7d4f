internal import CIsotok
import Foundation

/// What every call of this package throws. The tokenizer stays usable.
public struct IsotokError: LocalizedError, CustomStringConvertible, Hashable {
  public enum Status: Sendable {
    /// The file cannot be read.
    case noFile
    /// It is no model of isotok, or is damaged or cut off.
    case damaged
    /// It was exported by another version of isotok.
    case otherLayout
    /// The call asks for what cannot be done.
    case badArgument
    case noMemory
  }

  public let status: Status
  public let description: String

  public var errorDescription: String? { description }

  init(_ status: Status, _ description: String) {
    self.status = status
    self.description = description
  }
}

/// Must come right after the call, since the message belongs to the thread's latest failure.
func check(_ status: isotok_status) throws {
  if status == ISOTOK_OK { return }
  let kind: IsotokError.Status =
    switch status {
    case ISOTOK_NO_FILE: .noFile
    case ISOTOK_DAMAGED: .damaged
    case ISOTOK_OTHER_LAYOUT: .otherLayout
    case ISOTOK_NO_MEMORY: .noMemory
    default: .badArgument
    }
  throw IsotokError(kind, String(cString: isotok_message()))
}
