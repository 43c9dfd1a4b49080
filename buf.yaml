version: v2
modules:
  # The public API.
  - path: proto
    lint:
      use: [STANDARD, COMMENTS]
      ignore_only:
        # The stream carries the batch call's own messages.
        RPC_REQUEST_RESPONSE_UNIQUE: [proto/costmodel/v1/service.proto]
        RPC_REQUEST_STANDARD_NAME: [proto/costmodel/v1/service.proto]
        RPC_RESPONSE_STANDARD_NAME: [proto/costmodel/v1/service.proto]
  # The format of tables files.
  - path: .
    includes: [costmodel/tables]
    lint:
      use: [STANDARD, COMMENTS]
