//! A loopback API that answers as a test tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};

#[derive(Clone, Debug, Default)]
pub struct Received {
    /// Such as `PUT /a`.
    pub line: String,
    /// With their names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Received {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| &**value)
    }
}

pub enum Reply {
    /// A status, header lines that each end with CRLF, and a body.
    With(u16, String, String),
    HangUp,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Reply::With(status, String::new(), "{}".into())
    }
}

pub struct Endpoint {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Endpoint {
    pub fn start(answer: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = Endpoint { url: format!("http://{}", listener.local_addr().unwrap()), received: Arc::default() };
        let (received, answer) = (endpoint.received.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (received, answer) = (received.clone(), answer.clone());
                std::thread::spawn(move || serve(stream, &received, &*answer));
            }
        });
        endpoint
    }

    /// The top of a pipeline in which this is the connection `api`.
    pub fn as_connection(&self, more: Json) -> Json {
        let mut api = json!({"type": "http", "base_url": self.url});
        api.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({"connections": {"api": api}})
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    pub fn lines(&self) -> Vec<String> {
        self.received().into_iter().map(|request| request.line).collect()
    }
}

fn serve(mut stream: TcpStream, received: &Mutex<Vec<Received>>, answer: &dyn Fn(&Received) -> Reply) -> Option<()> {
    let mut reader = BufReader::new(stream.try_clone().ok()?);
    loop {
        let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let line = head.next()?.rsplit_once(' ')?.0.to_string();
        let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into()));
        let mut request = Received { line, headers: head.filter_map(header).collect(), body: String::new() };
        let length = request.header("content-length").map_or(0, |length| length.parse().unwrap());
        reader.by_ref().take(length).read_to_string(&mut request.body).ok()?;
        received.lock().unwrap().push(request.clone());
        let Reply::With(status, headers, body) = answer(&request) else { return None };
        let reply = format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len());
        stream.write_all(reply.as_bytes()).ok()?;
    }
}
