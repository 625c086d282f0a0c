"""`phoenix serve` without its gRPC collector, which listens on every interface and has no setting to stop that."""

import sys

from phoenix.server.grpc_server import GrpcServer
from phoenix.server.main import main


async def stay_closed(self):
    pass


if __name__ == "__main__":
    GrpcServer.__aenter__ = stay_closed
    sys.argv[1:] = ["serve"]
    main()
