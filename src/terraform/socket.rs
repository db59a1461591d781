//! The Unix socket to a provider.
//!
//! Tokio's own is always watched for room to write, and Linux reports room each time the peer reads.
//! That would wake us once more for all that we send. This one is watched only while it is full.

use std::{
    io::{self, IoSlice, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
    path::Path,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::{
    io::{AsyncWrite, Join},
    net::unix::pipe::{Receiver, Sender},
};

pub type Socket = Join<Receiver, Writer>;

pub async fn connect(path: &Path) -> io::Result<Socket> {
    let stream = tokio::net::UnixStream::connect(path).await?.into_std()?;
    // Each end of a pipe is watched in one direction only.
    let reader = Receiver::from_owned_fd_unchecked(stream.try_clone()?.into())?;
    Ok(tokio::io::join(reader, Writer { stream, watched: None }))
}

pub struct Writer {
    stream: UnixStream,
    /// The same socket, while it is full.
    watched: Option<Sender>,
}

impl AsyncWrite for Writer {
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        loop {
            if let Some(watched) = &mut self.watched {
                let outcome = ready!(Pin::new(watched).poll_write_vectored(context, parts));
                self.watched = None;
                return Poll::Ready(outcome);
            }
            match self.stream.write_vectored(parts) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    let copy = self.stream.try_clone()?.into();
                    self.watched = Some(Sender::from_owned_fd_unchecked(copy)?);
                }
                outcome => return Poll::Ready(outcome),
            }
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(self.stream.shutdown(Shutdown::Write))
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    async fn pair() -> (Socket, tokio::net::UnixStream) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("s");
        let listener = tokio::net::UnixListener::bind(&path).unwrap();
        (connect(&path).await.unwrap(), listener.accept().await.unwrap().0)
    }

    #[tokio::test]
    async fn more_than_the_socket_holds_arrives_whole_and_then_ends() {
        let (near, mut far) = pair().await;
        tokio::spawn(async move {
            let (mut reader, mut writer) = far.split();
            tokio::io::copy(&mut reader, &mut writer).await
        });
        let (mut reader, mut writer) = near.into_inner();
        let sent = Vec::from_iter((0..1_000_000_u32).flat_map(u32::to_le_bytes));
        let mut echoed = Vec::new();
        let send = async { writer.write_all(&sent).await.and(writer.shutdown().await) };
        tokio::try_join!(send, reader.read_to_end(&mut echoed)).unwrap();
        assert!(echoed == sent);
        assert!(writer.watched.is_none());
    }

    #[tokio::test]
    async fn a_write_that_waits_for_room_fails_when_the_peer_goes() {
        let (mut near, far) = pair().await;
        let sent = vec![0; 4 << 20];
        let (outcome, ()) = tokio::join!(biased; near.write_all(&sent), async { drop(far) });
        assert!(outcome.is_err());
    }
}
