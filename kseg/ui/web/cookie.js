// The port is in the name because servers on one machine share their cookies.
document.cookie = `kseg-${location.port}=$KEY; Path=/; SameSite=Strict${location.protocol === "https:" ? "; Secure" : ""}`;
